"""Testing on a graph with repeats, where a test link may be a pair that has met before."""

from __future__ import annotations

from typing import Any

import numpy as np

from dgl_slr.evaluation.metrics import auc
from dgl_slr.evaluation.splits import Split
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import link_numbers

_ENOUGH_SILENT_PAIRS = 20_000  # More of the known pairs that do not meet again would hardly change the AUC.


def auc_of_known_and_new(model: Any, split: Split, pos: np.ndarray, neg: np.ndarray) -> dict[str, float]:
    """The AUC among the pairs that have met before, and among the others. One that lacks pairs is left out.

    Nearly all random pairs have never met, so the plain AUC rewards a model for merely remembering the known ones.
    `pos` and `neg` are the scores of the split's test pairs.
    """
    train = split.train
    link_of_pos = train.links.find(link_numbers(train, split.test.pos))
    is_new_neg = train.links.find(link_numbers(train, split.test.neg)) < 0
    is_new_pos = link_of_pos < 0

    figures = {}
    returning = link_of_pos[~is_new_pos]
    silent = np.delete(np.arange(train.num_links), returning)
    if len(returning) and len(silent):
        silent = np.random.default_rng(0).permutation(silent)[:_ENOUGH_SILENT_PAIRS]
        scores = model.predict(train.pair_labels(train.links.tuples[np.concatenate([returning, silent])]))
        figures["auc_known"] = auc(scores[: len(returning)], scores[len(returning) :])
    if is_new_pos.any() and is_new_neg.any():
        figures["auc_new"] = auc(pos[is_new_pos], neg.ravel()[is_new_neg])
    return figures


def has_seen_later(model: Any, split: Split) -> np.ndarray:
    """For each test link, whether the model's graph holds more of its occurrences than the training graph does."""
    return _counts(model.network, split.test.pos) > _counts(split.train, split.test.pos)


def _counts(network: Network, pairs: np.ndarray) -> np.ndarray:
    links = network.links
    ids = links.find(link_numbers(network, pairs))
    return np.where(ids < 0, 0, 1 if links.count is None else links.count[ids])
