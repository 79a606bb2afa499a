"""Scoring known links as if they were missing, to find those that the rest of the graph supports least.

A link must really be taken out for that. Its pair's encoding can leave it out, but its two ends have already seen it.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch

from dgl_slr._progress import progress
from dgl_slr.graph.links import Links
from dgl_slr.graph.paths import group_pairs
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.inspection import Inspector, inspector_of

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

# Each part costs a pass over the graph. With twenty, a link is judged on 95% of the others.
_NUM_PARTS = 20
_LEAST_SCREENED_LINKS = 4000  # One part of a smaller graph is too little to fit the screen to.
_LEAST_SUSPECT_PARTS = 2
_SUSPECTS_PER_ANSWER = 5
_RIDGE_PENALTY = 3.0
_STANDARD_ERRORS = 3.0
_LINKS_AT_ONCE = 2**18


@torch.no_grad()
def least_supported(model: Predictor, data: Data, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The ids [k] of the links that score lowest once they are hidden, and those scores, lowest first."""
    links = data.links
    shuffled_ids = np.random.default_rng(model.seed).permutation(len(links))
    parts = np.array_split(shuffled_ids, min(_NUM_PARTS, len(links)))
    num_suspect_parts = max(math.ceil(_SUSPECTS_PER_ANSWER * k / len(parts[0])), _LEAST_SUSPECT_PARTS)
    is_worth_screening = len(links) >= _LEAST_SCREENED_LINKS and num_suspect_parts < _NUM_PARTS // 2
    inspector = inspector_of(model, data) if is_worth_screening else None

    scores = np.full(len(links), np.inf, np.float32)
    if inspector is not None:
        sample = parts[0]
        scores[sample] = _scores_when_hidden(model, data, sample)
        bounds = _lower_bounds(inspector, links, sample, scores[sample])
        bounds[sample] = np.inf
        suspects = np.argsort(bounds, kind="stable")[: num_suspect_parts * len(sample)]
        parts = _spread_over_parts(links, suspects, num_suspect_parts)
    for hidden_ids in progress(parts, "Scoring", model.progress):
        scores[hidden_ids] = _scores_when_hidden(model, data, hidden_ids)
    lowest = np.argsort(scores, kind="stable")[:k]
    return lowest, scores[lowest]


def _scores_when_hidden(model: Predictor, data: Data, ids: np.ndarray) -> np.ndarray:
    """The scores of some links on the graph without all of them."""
    return model._score(replace(data, links=data.links.without(ids)), data.links.tuples[ids])


def _lower_bounds(inspector: Inspector, links: Links, sample: np.ndarray, sample_scores: np.ndarray) -> np.ndarray:
    """How low each link may score once hidden, by a ridge regression on its representation in the whole graph.

    The bound takes off the regression's uncertainty. A glaring error is unlike any link of the sample, and would
    otherwise be missed.
    """
    inputs = inspector.embed_roughly(links.tuples[sample]).astype(np.float64)
    mean = inputs.mean(axis=0)
    spread = inputs.std(axis=0) + 1e-3
    inputs = (inputs - mean) / spread
    inverse = np.linalg.inv(inputs.T @ inputs + _RIDGE_PENALTY * np.eye(inputs.shape[1]))
    weights = inverse @ (inputs.T @ sample_scores)
    noise = (inputs @ weights - sample_scores).std()

    bounds = np.empty(len(links))
    _, order = group_pairs(links.ends)  # Links that share an end are quicker to encode together.
    for ids in np.array_split(order, math.ceil(len(links) / _LINKS_AT_ONCE)):
        rows = (inspector.embed_roughly(links.tuples[ids]) - mean) / spread
        standard_errors = noise * np.sqrt(np.einsum("ij,ij->i", rows @ inverse, rows))
        bounds[ids] = sample_scores.mean() + rows @ weights - _STANDARD_ERRORS * standard_errors
    return bounds


def _spread_over_parts(links: Links, ids: np.ndarray, num_parts: int) -> list[np.ndarray]:
    """Deal links into parts so that a node of few links does not lose them all at once."""
    ends = links.ends[ids]
    weaker_end = ends[np.arange(len(ids)), links.degree[ends].argmin(axis=1)]
    by_end = ids[np.argsort(weaker_end, kind="stable")]
    return [by_end[number::num_parts] for number in range(num_parts)]
