"""Feature-level fusion. Concatenation is scikit-learn's ``make_union``, and PCA is its ``PCA``."""

from typing import Any, Self

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from avlab.errors import NotTestable


class LDA(LinearDiscriminantAnalysis):
    """scikit-learn's linear discriminant analysis, which names the cause when a corpus is too small for it."""

    def fit(self, X: Any, y: Any) -> Self:
        if len(y) == len(set(y)):
            raise NotTestable("LDA needs to see how a speaker varies: two training takes of each text, or more.")
        return super().fit(X, y)
