"""Metrics that compare the scores of hidden links (`pos`) with those of non-links (`neg`).

Scores can be lists, arrays or tensors. A NaN is an error, and so is an empty list.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from dgl_slr._errors import InputError, whole_number


def auc(pos: ArrayLike, neg: ArrayLike) -> float:
    """The area under the ROC curve: the chance that a link outscores a non-link. A tie counts one half.

    Parameters
    ----------
    pos : array [links]
        The scores of hidden links.
    neg : array of any shape
        The scores of non-links.

    Returns
    -------
    float
        From 0 to 1. Guessing gives 0.5.

    Examples
    --------
    >>> auc([0.9, 0.4], [0.5, 0.1])
    0.75
    """
    from sklearn.metrics import roc_auc_score  # Slow to import.

    is_link, scores = _labels_and_scores(pos, neg)
    return float(roc_auc_score(is_link, _finite_in_same_order(scores)))


def average_precision(pos: ArrayLike, neg: ArrayLike) -> float:
    """The mean, over the links, of the share of links among the pairs that score at least as high.

    Parameters
    ----------
    pos : array [links]
        The scores of hidden links.
    neg : array of any shape
        The scores of non-links.

    Returns
    -------
    float
        From 0 to 1. Guessing gives about the share of links among all the pairs.

    Examples
    --------
    >>> average_precision([0.9, 0.4], [0.6, 0.5, 0.1])  # The mean of 1/1 and 2/4.
    0.75
    """
    from sklearn.metrics import average_precision_score  # Slow to import.

    is_link, scores = _labels_and_scores(pos, neg)
    return float(average_precision_score(is_link, _finite_in_same_order(scores)))


def hits_at_k(pos: ArrayLike, neg: ArrayLike, k: int) -> float:
    """The share of links that rank among the top k against the non-links.

    Ties follow the convention of each protocol. Against one shared list, a link must score strictly above the k-th
    best non-link, as in OGB. Against its own row, a link takes the mean of its best and worst rank, as in HeaRT.

    Parameters
    ----------
    pos : array [links]
        The scores of hidden links.
    neg : array [non-links] or [links, non-links]
        The scores of non-links: one list for all links, or a row for each.
    k : int
        How far down a link may rank and still count.

    Returns
    -------
    float
        From 0 to 1. With fewer than k non-links no link could miss, so the result is NaN.

    Examples
    --------
    >>> hits_at_k([0.9, 0.4], [0.6, 0.5, 0.1], k=2)
    0.5
    >>> hits_at_k([0.5], [[0.5, 0.5, 0.1]], k=2)  # The link ranks first to third, which counts as second.
    1.0
    """
    link_scores, non_link_scores = _checked_for_ranking(pos, neg)
    if whole_number("k", k) > non_link_scores.shape[-1]:
        return np.nan
    if non_link_scores.ndim == 2:
        return float(np.mean(_mean_ranks(link_scores, non_link_scores) <= k))
    kth_best = np.partition(non_link_scores, -k)[-k]
    return float(np.mean(link_scores > kth_best))


def mrr(pos: ArrayLike, neg: ArrayLike) -> float:
    """The mean reciprocal rank of each link among the non-links. A tie takes the mean of its best and worst rank.

    Parameters
    ----------
    pos : array [links]
        The scores of hidden links.
    neg : array [non-links] or [links, non-links]
        The scores of non-links: one list for all links, or a row for each.

    Returns
    -------
    float
        Above 0 and at most 1.

    Examples
    --------
    >>> mrr([0.9, 0.4], [0.5, 0.1])  # The links rank first and second.
    0.75
    """
    ranks = _mean_ranks(*_checked_for_ranking(pos, neg))
    return float(np.mean(1 / ranks))


def calibration_error(pos: ArrayLike, neg: ArrayLike, bins: int = 10) -> float:
    """The expected calibration error: how far claimed probabilities are from the true share of links.

    Parameters
    ----------
    pos : array [links]
        The probabilities given to hidden links.
    neg : array of any shape
        The probabilities given to non-links.
    bins : int, default 10
        The pairs are sorted by probability into this many bins of equal width.

    Returns
    -------
    float
        The gap between a bin's mean probability and its share of links, averaged over the pairs. 0 is best.

    Examples
    --------
    >>> calibration_error([0.75], [0.75])  # Three in four were claimed, and one in two is a link.
    0.25
    """
    is_link, claimed = _labels_and_scores(pos, neg)
    outside = claimed[(claimed < 0) | (claimed > 1)]
    if len(outside):
        raise InputError(f"calibration_error takes probabilities from 0 to 1, got {outside[0]:g}; use predict_proba")
    bin_of_pair = np.minimum(claimed * bins, bins - 1).astype(int)
    gap_of_bin = np.bincount(bin_of_pair, weights=claimed - is_link)
    return float(np.abs(gap_of_bin).sum() / len(claimed))


def _labels_and_scores(pos: ArrayLike, neg: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Which pairs are links, and their scores: two flat arrays in which the links come first."""
    link_scores = _checked_scores("pos", pos).ravel()
    non_link_scores = _checked_scores("neg", neg).ravel()
    scores = np.concatenate([link_scores, non_link_scores])
    is_link = np.arange(len(scores)) < len(link_scores)
    return is_link, scores


def _checked_scores(name: str, values: ArrayLike) -> np.ndarray:
    if isinstance(values, Tensor):
        values = values.detach().cpu().double()
    scores = np.asarray(values, dtype=np.float64)
    if not scores.size:
        raise InputError(f"{name} holds no scores")
    if np.isnan(scores).any():
        raise InputError(f"{name} holds NaN, first at position {np.flatnonzero(np.isnan(scores))[0]}")
    return scores


def _checked_for_ranking(pos: ArrayLike, neg: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    link_scores = _checked_scores("pos", pos).ravel()
    non_link_scores = _checked_scores("neg", neg)
    is_shared = non_link_scores.ndim == 1
    has_row_for_each = non_link_scores.ndim == 2 and len(non_link_scores) == len(link_scores)
    if not (is_shared or has_row_for_each):
        raise InputError(f"neg must be flat or have {len(link_scores)} rows, got shape {non_link_scores.shape}")
    return link_scores, non_link_scores


def _finite_in_same_order(scores: np.ndarray) -> np.ndarray:
    """Each score's position among the distinct scores. scikit-learn refuses infinities, and only the order counts."""
    _, positions = np.unique(scores, return_inverse=True)
    return positions


def _mean_ranks(link_scores: np.ndarray, non_link_scores: np.ndarray) -> np.ndarray:
    """Each link's rank among its non-links, from 1: halfway between winning all its ties and losing them all."""
    if non_link_scores.ndim == 1:
        ascending = np.sort(non_link_scores)
        num_above = len(ascending) - ascending.searchsorted(link_scores, side="right")
        num_above_or_tied = len(ascending) - ascending.searchsorted(link_scores, side="left")
    else:
        num_above = (non_link_scores > link_scores[:, None]).sum(axis=1)
        num_above_or_tied = (non_link_scores >= link_scores[:, None]).sum(axis=1)
    return 1 + (num_above + num_above_or_tied) / 2
