"""From scores to probabilities."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

_MOST_BINS, _FEWEST_IN_A_BIN = 20, 25


class Calibration(NamedTuple):
    """A rising curve from a score to the log of how much likelier it is for a missing link than for a non-link."""

    scores: np.ndarray
    log_ratios: np.ndarray

    @classmethod
    def fit(cls, pos: np.ndarray, neg: np.ndarray, missing: float) -> Calibration:
        """Isotonic regression on bins of the two samples, drawn as a line through the bins' centres.

        `missing` is the share of `neg` that is taken to be missing links.
        """
        from sklearn.isotonic import isotonic_regression

        shares = np.linspace(0, 1, int(np.clip(len(pos) // _FEWEST_IN_A_BIN, 2, _MOST_BINS)) + 1)[1:-1]
        tails = 1 - 0.1 ** np.arange(1, np.log10(len(neg) / 5), 0.5)
        cuts = np.unique(
            [*np.quantile(pos, shares, method="lower"), *np.quantile(neg, [0.25, 0.5, 0.75, *tails], method="lower")]
        )
        scores, weights = np.concatenate([pos, neg]), np.repeat([1 / len(pos), 1 / len(neg)], [len(pos), len(neg)])
        bins = np.unique(cuts.searchsorted(scores), return_inverse=True)[1]
        mass, linked = np.bincount(bins, weights), np.bincount(bins[: len(pos)], weights[: len(pos)], bins.max() + 1)
        pools = np.unique(isotonic_regression(linked / mass, sample_weight=mass), return_inverse=True)[1]
        mass, linked, moment = (
            np.bincount(pools, values) for values in (mass, linked, np.bincount(bins, weights * scores))
        )
        # Those score as `pos` do. The floor serves a graph that lacks fewer links than was assumed.
        others = np.maximum(mass - linked, 0)
        others = np.maximum(others - missing * linked, others / 10) / (1 - missing)
        # Half a pair of each kind keeps a pool of only links, or of none, short of certainty.
        log_ratios = np.log((linked + 0.5 / len(pos)) / (others + 0.5 / len(neg)))
        return cls(moment / mass, np.minimum.accumulate(log_ratios[::-1])[::-1].copy())

    def __call__(self, scores: np.ndarray, base_rate: float) -> np.ndarray:
        return expit(np.interp(scores, self.scores, self.log_ratios) + logit(base_rate))
