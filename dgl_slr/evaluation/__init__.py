"""Splits, negatives and metrics."""

from dgl_slr.evaluation.evaluate import evaluate, evaluate_nodes, evaluate_relations
from dgl_slr.evaluation.filtered import filtered_ranks
from dgl_slr.evaluation.given import as_split
from dgl_slr.evaluation.metrics import auc, average_precision, calibration_error, hits_at_k, mrr
from dgl_slr.evaluation.negatives import sample_negatives
from dgl_slr.evaluation.splits import Holdout, Split, split_links

__all__ = [
    "Holdout",
    "Split",
    "as_split",
    "auc",
    "average_precision",
    "calibration_error",
    "evaluate",
    "evaluate_nodes",
    "evaluate_relations",
    "filtered_ranks",
    "hits_at_k",
    "mrr",
    "sample_negatives",
    "split_links",
]
