"""Ranking metrics of the scores of hidden links (`pos`) against those of non-links (`neg`)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from dgl_slr._errors import InputError, whole_number


def _scores(name: str, values: ArrayLike) -> np.ndarray:
    scores = np.asarray(values.detach().cpu().double() if isinstance(values, Tensor) else values, dtype=np.float64)
    if not scores.size:
        raise InputError(f"{name} holds no scores")
    if np.isnan(scores).any():
        raise InputError(f"{name} holds NaN, first at position {np.flatnonzero(np.isnan(scores))[0]}")
    return scores


def _with_labels(metric: Callable[..., float], pos: ArrayLike, neg: ArrayLike) -> float:
    positives, negatives = _scores("pos", pos).ravel(), _scores("neg", neg).ravel()
    # Only the order counts, and scikit-learn refuses infinite scores.
    order = np.unique(np.concatenate([positives, negatives]), return_inverse=True)[1]
    return float(metric(np.arange(len(order)) < len(positives), order))


def auc(pos: ArrayLike, neg: ArrayLike) -> float:
    """The chance that a link outscores a non-link. A tie counts one half."""
    from sklearn.metrics import roc_auc_score

    return _with_labels(roc_auc_score, pos, neg)


def average_precision(pos: ArrayLike, neg: ArrayLike) -> float:
    """The mean, over links, of the precision at that link's score. Tied pairs enter together."""
    from sklearn.metrics import average_precision_score

    return _with_labels(average_precision_score, pos, neg)


def _against(pos: ArrayLike, neg: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    positives, negatives = _scores("pos", pos).ravel(), _scores("neg", neg)
    if negatives.ndim != 1 and (negatives.ndim != 2 or len(negatives) != len(positives)):
        raise InputError(f"neg must be flat or have {len(positives)} rows, got shape {negatives.shape}")
    return positives, negatives


def hits_at_k(pos: ArrayLike, neg: ArrayLike, k: int) -> float:
    """The share of links strictly above the k-th best non-link, so a tie misses. 1 with fewer than k non-links.

    `neg` is one list for all links, or has a row for each.
    """
    positives, negatives = _against(pos, neg)
    if whole_number("k", k) > negatives.shape[-1]:
        return 1.0
    return float(np.mean(positives > np.partition(negatives, -k)[..., -k]))


def mrr(pos: ArrayLike, neg: ArrayLike) -> float:
    """The mean of 1 / rank of each link among the non-links. A tie takes the mean of its best and worst rank.

    `neg` is one list for all links, or has a row for each.
    """
    positives, negatives = _against(pos, neg)
    if negatives.ndim == 1:
        ordered = np.sort(negatives)
        twice = 2 * len(ordered) - ordered.searchsorted(positives, "left") - ordered.searchsorted(positives, "right")
    else:
        twice = (negatives > positives[:, None]).sum(axis=1) + (negatives >= positives[:, None]).sum(axis=1)
    return float(np.mean(1 / (1 + twice / 2)))


def calibration_error(pos: ArrayLike, neg: ArrayLike, bins: int = 10) -> float:
    """The expected calibration error of probabilities: the mean gap between claimed and true share, in equal bins."""
    positives, negatives = _scores("pos", pos).ravel(), _scores("neg", neg).ravel()
    claimed = np.concatenate([positives, negatives])
    gaps = np.bincount(
        np.minimum(claimed * bins, bins - 1).astype(int), claimed - (np.arange(len(claimed)) < len(positives))
    )
    return float(np.abs(gaps).sum() / len(claimed))
