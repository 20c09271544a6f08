"""Fuzzy ART's choice between its categories, as plain loops that Numba compiles.

No matrix product gives a sum of minima, and NumPy takes several times as long over it.
"""

import numba
import numpy as np


@numba.njit(cache=True, error_model="numpy")
def choice_function(patterns: np.ndarray, weights: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Rows × categories of |I ∧ w| / size, for patterns I (rows × components) and weights (components × categories)."""
    choices = np.zeros((len(patterns), len(sizes)), weights.dtype)
    for row in range(len(patterns)):
        overlaps = choices[row]
        for component in range(len(weights)):
            value, weight = patterns[row, component], weights[component]
            for category in range(len(sizes)):
                overlaps[category] += min(value, weight[category])
        for category in range(len(sizes)):
            overlaps[category] /= sizes[category]
    return choices


@numba.njit(cache=True)
def mean_of_winners(choices: np.ndarray, answers: np.ndarray, count: int) -> np.ndarray:
    """For each row, the mean of the answers of its ``count`` best categories. Of equal ones, the oldest wins."""
    means, winners = np.zeros((len(choices), answers.shape[1])), np.zeros(count, np.intp)
    for row in range(len(choices)):
        own, lowest = choices[row], -1.0
        for category in range(len(own)):
            if own[category] > lowest:  # it takes its place among the best so far, who are kept in order
                place = min(category, count - 1)
                while place and own[winners[place - 1]] < own[category]:
                    winners[place] = winners[place - 1]
                    place -= 1
                winners[place] = category
                lowest = own[winners[-1]] if category >= count - 1 else lowest
        for winner in winners:
            for column in range(answers.shape[1]):
                means[row, column] += answers[winner, column]
    return means / count
