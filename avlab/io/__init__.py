"""Reading sound, video, stills and precomputed features, and downloading networks."""
