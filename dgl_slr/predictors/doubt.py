"""Scoring the known links as if they were missing, to find those that the rest of the graph supports least."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dgl_slr._progress import progress
from dgl_slr.predictors.inputs import Data

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

# Each part costs a pass over the graph. With twenty, a link is judged on 95% of the others.
_NUM_PARTS = 20


def scores_when_hidden(model: Predictor, data: Data) -> np.ndarray:
    """The score [links] of each link, on the graph without a random part of the links that includes it."""
    links = data.links
    shuffled_ids = np.random.default_rng(model.seed).permutation(len(links))
    parts = np.array_split(shuffled_ids, min(_NUM_PARTS, len(links)))
    scores = np.empty(len(links), np.float32)
    for hidden_ids in progress(parts, "Scoring", model.progress):
        thinned = replace(data, links=links.without(hidden_ids))
        scores[hidden_ids] = model._score(thinned, links.tuples[hidden_ids])
    return scores
