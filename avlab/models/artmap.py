"""Fuzzy ARTMAP: Carpenter, Grossberg, Markuzon, Reynolds and Rosen, IEEE Transactions on Neural Networks 3(5), 1992."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from avlab.errors import AvlabError
from avlab.models.classifier import FLOATS, SpeakerClassifier, check_counts

BLOCK = 2**16  # choices worked out at once; more would leave the processor's cache


class FuzzyART:
    """One fuzzy ART module with fast learning. A category is a box, and its weights are (low corner, 1 - high corner).

    Inputs are scaled to the range of all that the module has learnt. ``links`` is the map field: with fast
    learning, each category predicts exactly one label.
    """

    def __init__(self, first: np.ndarray, vigilance: float, choice: float) -> None:
        if not (0 <= vigilance <= 1 and choice > 0):
            raise AvlabError(f"Vigilance runs from 0 to 1 and choice is above 0, not {vigilance} and {choice}.")
        self.vigilance, self.choice = vigilance, choice
        self.low = self.high = first.copy()
        self.weights, self.links = np.empty((0, 2 * len(first)), first.dtype), np.empty(0, dtype=int)

    def code(self, values: np.ndarray) -> np.ndarray:
        """Scale to [0, 1] and append the complement."""
        scaled = np.clip((values - self.low) / np.where(self.high > self.low, self.high - self.low, 1), 0, 1)
        return np.hstack([scaled, 1 - scaled]).astype(self.weights.dtype)

    def boxes(self) -> tuple[np.ndarray, np.ndarray]:
        """The categories' low and high corners, in the inputs' own units."""
        low, complement = np.hsplit(self.weights, 2)
        return self.low + low * (self.high - self.low), self.high - complement * (self.high - self.low)

    def learn(self, values: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Present each row once, and return the category that learnt it. Equal labels make this unsupervised."""
        self._widen(values)
        count, width = len(self.weights), values.shape[1]
        weights = np.vstack([self.weights, self.code(values)])  # room for a category for every row
        links = np.concatenate([self.links, labels])
        sizes, ones = self.choice + weights.sum(axis=1), np.ones(2 * width, weights.dtype)
        winners = np.empty(len(values), dtype=int)
        for row, (pattern, label) in enumerate(zip(weights[count:].copy(), labels.tolist(), strict=True)):
            overlaps = np.minimum(weights[:count], pattern) @ ones
            choices, needed, winner = overlaps / sizes[:count], self.vigilance * width, count
            while count:
                if needed:
                    choices[overlaps < needed] = -1
                best = choices.argmax()
                if choices[best] < 0:
                    break
                if links[best] == label:
                    winner = best
                    break
                needed = np.nextafter(overlaps[best], np.inf)  # match tracking: just enough to reset the culprit
            if winner == count:
                weights[count], links[count], sizes[count] = pattern, label, self.choice + width
                count += 1
            else:
                np.minimum(weights[winner], pattern, out=weights[winner])
                sizes[winner] = self.choice + overlaps[winner]
            winners[row] = winner
        self.weights, self.links = weights[:count].copy(), links[:count].copy()
        return winners

    def choices(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """The choice function |I ∧ w| / (alpha + |w|), as successive blocks of rows × categories."""
        from avlab.models.choice import choice_function

        patterns, weights = np.ascontiguousarray(self.code(values)), np.ascontiguousarray(self.weights.T)
        sizes, step = self.choice + self.weights.sum(axis=1), max(1, BLOCK // len(self.weights))
        for start in range(0, len(patterns), step):
            yield choice_function(patterns[start : start + step], weights, sizes)

    def _widen(self, values: np.ndarray) -> None:
        """Stretch the range over new values, leaving every box where it is."""
        low, high = self.boxes()
        self.low, self.high = np.minimum(self.low, values.min(axis=0)), np.maximum(self.high, values.max(axis=0))
        self.weights = np.minimum(self.code(low), self.code(high))


class FuzzyARTMAP(RegressorMixin, BaseEstimator):
    """Maps rows × features to rows × targets in one pass: ``art_b_`` boxes the targets, and ``art_a_`` picks a box.

    Parameters
    ----------
    vigilance : float
        From 0 to 1. Higher makes smaller and more boxes of inputs.
    target_vigilance : float
        The same, for the boxes of targets.
    choice : float
        A small constant, alpha, which favours the smaller of two boxes that hold an input.
    winners : int
        The prediction is the mean centre of the target boxes that so many best categories point to.

    Examples
    --------
    >>> FuzzyARTMAP().fit([[0], [1], [8], [9]], [5, 5, 7, 7]).predict([[2], [7]]).tolist()
    [5.0, 7.0]
    """

    def __init__(
        self, vigilance: float = 0.0, *, target_vigilance: float = 0.9, choice: float = 0.001, winners: int = 1
    ) -> None:
        self.vigilance = vigilance
        self.target_vigilance = target_vigilance
        self.choice = choice
        self.winners = winners

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._learn(X, y, afresh=True)

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn more rows, without revisiting earlier ones."""
        return self._learn(X, y, afresh=not hasattr(self, "art_a_"))

    def _learn(self, X: ArrayLike, y: ArrayLike, afresh: bool) -> Self:
        check_counts(winners=self.winners)
        inputs, targets = validate_data(self, X, y, dtype=FLOATS, multi_output=True, y_numeric=True, reset=afresh)
        columns = targets.reshape(len(targets), -1).astype(np.result_type(targets, np.float32))
        if afresh:
            self.art_b_ = FuzzyART(columns[0], self.target_vigilance, self.choice)
            self.art_a_ = FuzzyART(inputs[0], self.vigilance, self.choice)
            self.target_shape_ = targets.shape[1:]
        elif targets.shape[1:] != self.target_shape_:
            raise AvlabError(f"Each target had shape {self.target_shape_}, but now has {targets.shape[1:]}.")
        # Nothing flows back from the map field to ART b, so it can see all the rows first.
        self.art_a_.learn(inputs, self.art_b_.learn(columns, np.zeros(len(columns), dtype=int)))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        from avlab.models.choice import mean_of_winners

        check_is_fitted(self, "art_a_")
        inputs = validate_data(self, X, dtype=FLOATS, reset=False)
        centres = 0.5 * np.add(*self.art_b_.boxes(), dtype=np.float64)[self.art_a_.links]
        count = min(self.winners, len(centres))
        means = [mean_of_winners(choices, centres, count) for choices in self.art_a_.choices(inputs)]
        return np.vstack(means).reshape(-1, *self.target_shape_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class ARTMAPClassifier(SpeakerClassifier):
    """Fuzzy ARTMAP whose target categories are the speakers. ``partial_fit`` accepts new speakers at any time.

    Parameters
    ----------
    vigilance : float
        From 0 to 1. Higher makes smaller and more boxes of inputs.
    choice : float
        A small constant, alpha, which favours the smaller of two boxes that hold an input.

    Examples
    --------
    >>> ARTMAPClassifier().fit([[0], [1]], ["a", "a"]).partial_fit([[9]], ["b"]).predict([[2], [8]]).tolist()
    ['a', 'b']
    """

    def __init__(self, vigilance: float = 0.0, *, choice: float = 0.001) -> None:
        self.vigilance = vigilance
        self.choice = choice

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, names = validate_data(self, X, y, dtype=FLOATS)
        self.art_a_ = FuzzyART(inputs[0], self.vigilance, self.choice)
        self.art_a_.learn(inputs, self._enrol(names))
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn more rows. ``classes``, which scikit-learn's other incremental learners need, is ignored."""
        if not hasattr(self, "art_a_"):
            return self.fit(X, y)
        inputs, names = validate_data(self, X, y, dtype=FLOATS, reset=False)
        known = self.classes_
        self._enrol(unique_labels(known, names))
        self.art_a_.links = np.searchsorted(self.classes_, known)[self.art_a_.links]
        self.art_a_.learn(inputs, np.searchsorted(self.classes_, names))
        return self

    def speaker_scores(self, X: ArrayLike) -> np.ndarray:
        """The choice function of each speaker's best category: near 1 inside its box, and lower further away."""
        check_is_fitted(self, "art_a_")
        inputs = validate_data(self, X, dtype=FLOATS, reset=False)
        order = np.argsort(self.art_a_.links)
        starts = np.searchsorted(self.art_a_.links[order], np.arange(len(self.classes_)))
        return np.vstack(
            [np.maximum.reduceat(block[:, order], starts, axis=1) for block in self.art_a_.choices(inputs)]
        )
