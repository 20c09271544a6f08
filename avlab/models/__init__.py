"""Speaker models: classifiers on arrays, on frames or on other estimators."""
