"""Scoring a fitted model on the test links of a split."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from dgl_slr._errors import InputError
from dgl_slr.evaluation.metrics import auc, average_precision, hits_at_k, mrr
from dgl_slr.evaluation.splits import Split


class LinkModel(Protocol):
    """What `evaluate` needs of a model."""

    def has_seen(self, pairs: Any) -> np.ndarray: ...

    def predict(self, pairs: Any) -> np.ndarray: ...


def evaluate(model: LinkModel, split: Split, *, hits: int | Sequence[int] = (20, 50, 100)) -> dict[str, float]:
    """AUC, AP, Hits@K and MRR of a fitted model on `split.test`, each from 0 to 1.

    Hits@K and MRR rank each link against all test negatives, or against its own hard ones.
    A model that has seen a test link is refused.

    Returns
    -------
    dict
        With the keys "auc", "ap", "hits@K" for each K in `hits`, and "mrr".
    """
    test = split.test
    if not len(test.pos):
        raise InputError("the split has no test links; make it with test above 0")
    seen = int(model.has_seen(test.pos).sum())
    if seen:
        raise InputError(
            f"the model was fitted or validated on {seen:,} of the {len(test.pos):,} test links; fit it on split.train"
        )
    pos, neg = np.split(model.predict(np.concatenate([test.pos, test.neg])), [len(test.pos)])
    neg = neg.reshape(len(pos), -1) if test.per_link else neg
    at_k = {f"hits@{k}": hits_at_k(pos, neg, k) for k in np.atleast_1d(hits).tolist()}
    return {"auc": auc(pos, neg), "ap": average_precision(pos, neg), **at_k, "mrr": mrr(pos, neg)}
