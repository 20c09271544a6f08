"""The multilayer perceptron of Chelali and Djeradi (section 5.1), trained by scaled conjugate gradient."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from avlab.errors import AvlabError
from avlab.models.classifier import FLOATS, SpeakerClassifier, check_counts
from avlab.models.scg import minimise

INPUT_LENGTH = 2.0  # the training rows' root-mean-square length, once centred and scaled


def logistic(x: np.ndarray) -> np.ndarray:
    """1 / (1 + exp(-x)), by way of tanh, which is quick and cannot overflow."""
    y = 0.5 * x
    np.tanh(y, out=y)
    y += 1
    y *= 0.5
    return y


# Each transfer function, and its derivative in terms of its output.
ACTIVATIONS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], Callable[[np.ndarray], Any]]] = {
    "logistic": (logistic, lambda y: (1 - y) * y),
    "tanh": (np.tanh, lambda y: 1 - y * y),
    "relu": (lambda x: np.maximum(x, 0), lambda y: y > 0),
    "linear": (lambda x: x, lambda y: 1.0),
}


def squared_error(
    inputs: np.ndarray, targets: np.ndarray, hidden: int, activation: str, output: str, decay: float = 0.0
) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
    """The function from a network's weights to its summed squared error and, by backpropagation, the gradient.

    The weights are one vector: (inputs + 1) × hidden, then (hidden + 1) × outputs, each layer's biases last.
    """
    (transfer, slope), (output_transfer, output_slope) = ACTIVATIONS[activation], ACTIVATIONS[output]
    # Units run down the rows, so that those above the constant bias unit are one block of memory.
    below = np.vstack([inputs.T, np.ones(len(inputs), inputs.dtype)])
    above = np.ones((hidden + 1, len(inputs)), inputs.dtype)
    wanted, split = np.ascontiguousarray(targets.T), len(below) * hidden

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        first, second = weights[:split].reshape(-1, hidden), weights[split:].reshape(hidden + 1, -1)
        above[:-1] = units = transfer(first.T @ below)
        outputs = output_transfer(second.T @ above)
        delta = outputs - wanted
        error = float(np.vdot(delta, delta))
        delta *= output_slope(outputs)
        hidden_delta = (second[:-1] @ delta) * slope(units)
        gradient = 2 * np.concatenate([below @ hidden_delta.T, above @ delta.T], axis=None)
        if decay:
            return error + decay * float(weights @ weights), gradient + 2 * decay * weights
        return error, gradient

    return objective


def span(inputs: np.ndarray) -> np.ndarray:
    """The rows' coordinates in an orthonormal basis of their own span: rows × rows, with the same dot products."""
    products = (inputs @ inputs.T).astype(np.float64)
    rounding = 10 * np.finfo(inputs.dtype).eps * (products.trace() or 1)  # centred rows are never independent
    return np.linalg.cholesky(products + rounding * np.eye(len(inputs)))


class Perceptron(BaseEstimator):
    """One hidden layer and its training, for both the classifier and the regressor."""

    hidden: int
    activation: str
    epochs: int
    goal: float
    decay: float
    random_state: int | None

    def _train(self, X: np.ndarray, targets: np.ndarray, output: str, output_bias: np.ndarray) -> None:
        check_counts(hidden=self.hidden, epochs=self.epochs)
        if self.activation not in ACTIVATIONS:
            raise AvlabError(f"activation must be one of {', '.join(ACTIVATIONS)}, not {self.activation!r}.")
        if not self.decay >= 0:
            raise AvlabError(f"decay must be 0 or more, not {self.decay}.")
        # One shift and one factor for all inputs keep the units out of saturation, whatever the features' unit.
        self.centre_ = X.mean(axis=0)
        centred = X - self.centre_
        # Every gradient of the first layer is a sum of training rows, so with fewer rows than inputs
        # the same training can run on the rows' few coordinates within their own span.
        inputs = span(centred) if X.shape[1] > len(X) else centred
        gain = INPUT_LENGTH / (float(np.linalg.norm(inputs)) / len(X) ** 0.5 or 1.0)
        # Small first weights leave little of the random start in the trained network. Large, orthogonal second
        # weights give each output its own direction among the hidden units, which shortens training.
        random = check_random_state(self.random_state)
        first = random.uniform(-0.02, 0.02, (inputs.shape[1] + 1, self.hidden))
        left, _, right = np.linalg.svd(random.standard_normal((self.hidden, targets.shape[1])), full_matrices=False)
        second = 8 * left @ right
        bias = output_bias - ACTIVATIONS[self.activation][0](first[-1]) @ second
        # Møller's step for measuring curvature would vanish in float32's rounding, so there it is longer.
        sigma = 5e-3 if X.dtype == np.float32 else 5e-5
        scaled, targets = (inputs * gain).astype(X.dtype), targets.astype(X.dtype)
        objective = squared_error(scaled, targets, self.hidden, self.activation, output, self.decay)
        start = np.concatenate([first, second, bias], axis=None, dtype=X.dtype)
        weights, self.loss_curve_ = minimise(objective, start, epochs=self.epochs, goal=self.goal, sigma=sigma)
        first, second = weights[: first.size].reshape(first.shape), weights[first.size :].reshape(self.hidden + 1, -1)
        incoming = first[:-1] * gain
        if inputs is not centred:
            incoming = centred.T @ np.linalg.solve(inputs.T, incoming).astype(X.dtype)
        self.coefs_ = [incoming, second[:-1]]
        self.intercepts_ = [first[-1], second[-1]]
        self.n_iter_ = len(self.loss_curve_) - 1

    def _output_sums(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "coefs_")
        centred = validate_data(self, X, dtype=np.float64, reset=False) - self.centre_
        units = ACTIVATIONS[self.activation][0](centred @ self.coefs_[0] + self.intercepts_[0])
        return units @ self.coefs_[1] + self.intercepts_[1]


class MLP(Perceptron, SpeakerClassifier):
    """A multilayer perceptron for rows × features: one hidden layer, logistic outputs and one-hot targets.

    Scaled conjugate gradient lowers its summed squared error. Notebook 02 trains one.

    Parameters
    ----------
    hidden : int
        The number of hidden units.
    activation : str
        Their transfer function: logistic, tanh, relu or linear.
    epochs : int
        The most passes through the training rows.
    goal : float
        Training stops when the summed squared error falls to this.
    decay : float
        This multiple of the squared weights is added to the error.
    random_state : int, optional
        Draws the starting weights.

    Attributes
    ----------
    loss_curve_ : list of float
        The error at the start, and after each of the ``n_iter_`` epochs.

    Examples
    --------
    >>> MLP(hidden=4, random_state=0).fit([[0, 0], [0, 1], [3, 3]], ["a", "a", "b"]).predict([[3, 2]]).tolist()
    ['b']
    """

    def __init__(
        self,
        hidden: int = 30,
        *,
        activation: str = "logistic",
        epochs: int = 500,
        goal: float = 1e-4,
        decay: float = 0.0,
        random_state: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.epochs = epochs
        self.goal = goal
        self.decay = decay
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, names = validate_data(self, X, y, dtype=FLOATS)
        labels = self._enrol(names)
        # Outputs start at each speaker's share of the rows; from one half, the first steps would saturate them.
        share = (np.bincount(labels) + 0.5) / (len(labels) + 1)
        self._train(inputs, np.eye(len(share))[labels], "logistic", np.log(share / (1 - share)))
        return self

    def speaker_scores(self, X: ArrayLike) -> np.ndarray:
        """The output units' sums before the logistic function, which would round confident scores into ties."""
        return self._output_sums(X)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The odds y / (1 - y) of the logistic outputs, scaled to sum to one."""
        return softmax(self.speaker_scores(X), axis=1)


class MLPRegressor(RegressorMixin, Perceptron):
    """The :class:`MLP` with linear outputs, for rows × targets. Weight decay keeps it from learning their noise.

    Parameters
    ----------
    hidden : int
        The number of hidden units.
    activation : str
        Their transfer function: logistic, tanh, relu or linear.
    epochs : int
        The most passes through the training rows.
    goal : float
        Training stops when the summed squared error falls to this.
    decay : float
        This multiple of the squared weights is added to the error.
    random_state : int, optional
        Draws the starting weights.

    Examples
    --------
    >>> X = np.linspace(0, 1, 50)[:, None]
    >>> MLPRegressor(random_state=0).fit(X, 3 * X[:, 0]).predict([[2 / 3]]).round().tolist()
    [2.0]
    """

    def __init__(
        self,
        hidden: int = 30,
        *,
        activation: str = "logistic",
        epochs: int = 100,
        goal: float = 1e-4,
        decay: float = 0.1,
        random_state: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.epochs = epochs
        self.goal = goal
        self.decay = decay
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, targets = validate_data(self, X, y, dtype=FLOATS, multi_output=True, y_numeric=True)
        self.target_mean_ = targets.mean(axis=0, dtype=np.float64)
        centred = (targets - self.target_mean_).reshape(len(targets), -1)
        self.target_scale_ = float(centred.std()) or 1.0
        self._train(inputs, centred / self.target_scale_, "linear", np.zeros(centred.shape[1]))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        sums = self._output_sums(X)
        return sums.reshape(-1, *self.target_mean_.shape) * self.target_scale_ + self.target_mean_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
