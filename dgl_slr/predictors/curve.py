"""The curve from scores to probabilities, and how it is fitted to the scores of hidden links and of other pairs.

The curve gives the log of how much likelier a score is for a missing link than for a true non-link. It is fitted
against the log-odds of a score's position among all pairs, which spreads out the top of the list and does not care
about a method's scale. There it is a rising line that bends only as far as the data ask. So it follows the few pairs
at the very top where they agree, and keeps its course where they are too few to tell.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

# These are in units of the position's log-odds.
_BIN_WIDTH = 0.05  # Scores this close are fitted as one.
_KNOT_SPACING = 0.5  # The line may bend this often.
_LEAST_SLOPE = 0.02  # A higher score always gets a higher probability.
_USUAL_BEND = 0.25  # The standard deviation of the prior on a change of slope.
_USUAL_SLOPE = 4.0  # That of the prior on a slope. It stops a run of only links short of certainty.
_USUAL_OFFSET = 1.0  # That of the prior on a relation's offset, in log-odds.
_USUAL_STRETCH = 0.5  # That of the prior on the factor by which the curve is refitted to a graph with relations.
_SHARE_IF_NEARLY_COMPLETE = 0.05  # A nearly complete graph lacks this share of the links that a usual one does.
_CLEARLY_LIKELIER = 5.0  # A gain in log-likelihood.
_ROUNDING = 1e-5  # Scores that differ by less than this share of their size are equal but for rounding.


class Observations(NamedTuple):
    """Scored pairs of a graph from which links were hidden. Each field has shape [pairs].

    Attributes
    ----------
    scores : ndarray
    is_hidden : ndarray of bool
        True for a hidden link, and False for a pair that the whole graph lacks too.
    sample_log_odds : ndarray
        The log-odds of `is_hidden` that the way of sampling would give if scores said nothing.
    share : ndarray
        The share of all unlinked pairs that the row stands for.
    relation : ndarray of int
        The row's relation, or 0 in a graph without relations.
    """

    scores: np.ndarray
    is_hidden: np.ndarray
    sample_log_odds: np.ndarray
    share: np.ndarray
    relation: np.ndarray

    @classmethod
    def joined(cls, parts: list[Observations]) -> Observations:
        """The rows of all `parts`."""
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def rows(self, mask: np.ndarray) -> Observations:
        """The rows where `mask` is true."""
        return Observations(*(column[mask] for column in self))


class Calibration(NamedTuple):
    """A rising curve from a score to the log of how much likelier it is for a missing link than for a non-link.

    Attributes
    ----------
    scores, log_ratios : ndarray [points]
        Points of the curve, in ascending order. Straight lines join them.
    relation_offsets : ndarray [relations]
        What each relation adds to the curve. It is empty in a graph without relations.

    Examples
    --------
    >>> curve = Calibration(scores=np.array([0.0, 2.0]), log_ratios=np.log([1 / 4, 4]))
    >>> curve(np.array([0.0, 1.0, 2.0]), base_rate=0.5).round(2)
    array([0.2, 0.5, 0.8])
    """

    scores: np.ndarray
    log_ratios: np.ndarray
    relation_offsets: np.ndarray = np.empty(0)

    def __call__(self, scores: np.ndarray, base_rate: float, relations: np.ndarray | None = None) -> np.ndarray:
        """The probability of each score, if a share `base_rate` of all pairs are missing links."""
        scores = np.asarray(scores, np.float64)
        log_ratios = np.interp(scores, self.scores, self.log_ratios)
        span = self.scores[-1] - self.scores[0]
        if span > 0:
            # A large graph has better pairs than any that were sampled. They rise slowly, and keep their order.
            log_ratios = log_ratios + np.log1p(np.maximum(scores - self.scores[-1], 0) / span)
        if relations is not None:
            log_ratios = log_ratios + self.relation_offsets[relations]
        return expit(log_ratios + logit(base_rate))


def fit_curve(seen: Observations, missing_share: float) -> Calibration:
    """Fit the curve by penalised maximum likelihood.

    Parameters
    ----------
    seen : Observations
        With at least one hidden link and one other pair.
    missing_share : float
        The share of the pairs that were not hidden which are taken to be missing links all the same. They score as
        the hidden links do, so even where every pair is a missing link, only about half were hidden.

    Returns
    -------
    Calibration
    """
    scores, score_of_row = np.unique(seen.scores.astype(np.float64), return_inverse=True)
    positions = _log_odds_of_positions(np.bincount(score_of_row, seen.share))
    _, bin_of_score = np.unique(np.floor(positions / _BIN_WIDTH), return_inverse=True)
    bin_of_row = _merged_if_tied(bin_of_score, scores)[score_of_row]
    bin_sizes = np.bincount(bin_of_row)
    bin_scores = np.bincount(bin_of_row, seen.scores) / bin_sizes
    bin_positions = np.bincount(bin_of_row, positions[score_of_row]) / bin_sizes

    # Rows of one bin that were sampled in the same way are counted together.
    samplings, sampling_of_row = np.unique(seen.sample_log_odds, return_inverse=True)
    groups, group_of_row = np.unique(bin_of_row * len(samplings) + sampling_of_row, return_inverse=True)
    bin_of_group, sampling_of_group = np.divmod(groups, len(samplings))
    ramps = _ramps(bin_positions)
    coefficients = _most_likely_line(
        ramps[bin_of_group],
        sample_log_odds=samplings[sampling_of_group],
        num_hidden=np.bincount(group_of_row, seen.is_hidden),
        num_rows=np.bincount(group_of_row),
        missing_share=missing_share,
    )
    return Calibration(bin_scores, ramps @ coefficients)


def adjusted_to_relations(
    curve: Calibration, seen: Observations, missing_share: float, num_relations: int
) -> Calibration:
    """Refit the curve with an offset for each relation, and with a term for the score itself.

    A relation with few hidden links keeps close to the curve of all. The score's own term is for a graph that lacks
    little. There the best non-links come right after the hidden links by position, and only their scores show how far
    behind they are. Such a graph is recognised by its top scores, which nearly all belong to hidden links.
    """
    from scipy.optimize import minimize  # It is slow to import.

    # Both terms are measured from the typical hidden link, so that their weights hardly move the level there.
    center = np.median(seen.scores[seen.is_hidden])
    level = np.interp(center, curve.scores, curve.log_ratios)
    spread = float(np.std(seen.scores)) or 1.0

    def terms_at(scores: np.ndarray) -> np.ndarray:
        along_curve = np.interp(scores, curve.scores, curve.log_ratios) - level
        return np.column_stack([np.ones(len(scores)), along_curve, (scores - center) / spread])

    terms = terms_at(seen.scores)
    # The parameters are the weights of the three terms, and then the offsets.
    expected = np.concatenate([[level, 1, 0], np.zeros(num_relations)])
    deviations = np.concatenate([[_USUAL_SLOPE, _USUAL_STRETCH, _USUAL_SLOPE], np.full(num_relations, _USUAL_OFFSET)])
    bounds = [(None, None), (_LEAST_SLOPE, None), (0, None)] + [(None, None)] * num_relations

    def loss_and_gradient(parameters: np.ndarray, share: float) -> tuple[float, np.ndarray]:
        weights, offsets = np.split(parameters, [terms.shape[1]])
        log_ratios = terms @ weights + offsets[seen.relation]
        loss, errors = _misfit(log_ratios, seen.sample_log_odds, seen.is_hidden, 1, share)
        gradient = np.concatenate([errors @ terms, np.bincount(seen.relation, errors, num_relations)])
        pull = (parameters - expected) / deviations**2
        return loss + (parameters - expected) @ pull / 2, gradient + pull

    usual, nearly_complete = (
        minimize(loss_and_gradient, expected, args=(share,), jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-6)
        for share in (missing_share, missing_share * _SHARE_IF_NEARLY_COMPLETE)
    )
    best = nearly_complete.x if nearly_complete.fun < usual.fun - _CLEARLY_LIKELIER else usual.x
    weights, offsets = np.split(best, [terms.shape[1]])
    return Calibration(curve.scores, terms_at(curve.scores) @ weights, offsets)


def _misfit(
    log_ratios: np.ndarray,
    sample_log_odds: np.ndarray,
    num_hidden: np.ndarray,
    num_rows: np.ndarray | int,
    missing_share: float,
) -> tuple[float, np.ndarray]:
    """The negative log-likelihood of the counts of hidden links, and its gradient by each of the log ratios."""
    prior_log_odds = logit(missing_share)
    # The other pairs are a mix of true non-links and missing links, which caps the ratio that can be seen.
    log_mix = np.log1p(-missing_share) + np.logaddexp(0, log_ratios + prior_log_odds)
    log_odds = sample_log_odds + log_ratios - log_mix
    loss = (num_rows * np.logaddexp(0, log_odds) - num_hidden * log_odds).sum()
    return loss, (num_rows * expit(log_odds) - num_hidden) * expit(-log_ratios - prior_log_odds)


def _merged_if_tied(bin_of_score: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Merge the bins of ascending scores that differ only by rounding, since the curve would have a step there."""
    means = np.bincount(bin_of_score, scores) / np.bincount(bin_of_score)
    is_apart = np.diff(means) > _ROUNDING * np.abs(means[1:])
    return np.concatenate([[0], is_apart.cumsum()])[bin_of_score]


def _log_odds_of_positions(shares: np.ndarray) -> np.ndarray:
    """For ascending scores with these shares of the pairs, log(share below / share above). Ties count half."""
    below = shares.cumsum() - shares / 2
    above = shares[::-1].cumsum()[::-1] - shares / 2
    return np.log(below / above)


def _ramps(positions: np.ndarray) -> np.ndarray:
    """[positions, 1 + pieces]. Times a level and the slope of each piece, it gives a broken line's values."""
    starts = np.arange(positions[0], positions[-1], _KNOT_SPACING)
    ramps = np.clip(positions[:, None] - starts, 0, _KNOT_SPACING)
    # Measured from the middle of the line, the level and the slopes are less entangled, and the search is quicker.
    return np.column_stack([np.ones(len(positions)), ramps - ramps.mean(axis=0)])


def _most_likely_line(
    ramps: np.ndarray,
    *,
    sample_log_odds: np.ndarray,
    num_hidden: np.ndarray,
    num_rows: np.ndarray,
    missing_share: float,
) -> np.ndarray:
    """The level and slopes under which these counts of hidden links are likeliest."""
    from scipy.optimize import minimize  # It is slow to import.

    num_pieces = ramps.shape[1] - 1
    slopes = np.eye(1 + num_pieces)[1:]
    bends = np.diff(slopes, axis=0)
    precision = slopes.T @ slopes / _USUAL_SLOPE**2 + bends.T @ bends / _USUAL_BEND**2

    def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        loss, errors = _misfit(ramps @ coefficients, sample_log_odds, num_hidden, num_rows, missing_share)
        pull = precision @ coefficients
        return loss + coefficients @ pull / 2, errors @ ramps + pull

    start = np.full(1 + num_pieces, _LEAST_SLOPE)
    bounds = [(None, None)] + [(_LEAST_SLOPE, None)] * num_pieces
    return minimize(loss_and_gradient, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-12).x
