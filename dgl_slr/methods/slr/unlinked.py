"""The prior of nodes that have a row of features and no link.

In a view, a node without links is one whose only link was hidden, so the network expects one link of each. But a
table may describe any number of nodes that will never be linked. Together they should get about as many links as a
view's nodes without links did, which is the Good-Turing estimate of how many links go to unseen nodes.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from dgl_slr.predictors.hiding import HIDDEN_SHARE
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.scoring import DeviceScorer, LeanScorer, Scorer


@dataclass(frozen=True)
class _Discounted:
    """Lowers a pair's score for each of its ends from `first_unlinked` on. It takes arrays or tensors."""

    score: Callable[[Any], Any]
    first_unlinked: int
    discount: float

    def __call__(self, pairs: Any) -> Any:
        return self.score(pairs) - self.discount * (pairs >= self.first_unlinked).sum(1)


def with_prior_of_unlinked(scorer: Scorer, data: Data) -> Scorer:
    """The scorer of an `SLRNet`, with the expected links shared among all of the unlinked nodes of `data`."""
    if not data.num_unlinked:
        return scorer
    assert isinstance(scorer, (DeviceScorer, LeanScorer))
    expected_links = HIDDEN_SHARE * int((data.links.degree == 1).sum()) + 1
    discount = math.log1p(data.num_unlinked / expected_links)
    discounted: Any = _Discounted(scorer.score, data.links.num_nodes - data.num_unlinked, discount)
    return replace(scorer, score=discounted)
