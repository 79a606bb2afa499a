"""Training views: the graph with some links hidden, and those links and some non-links as targets.

Everything in a view is computed without its hidden links, as it will be without the links to be predicted.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dgl_slr.encodings.pairs import GraphInputs, PairEncoder, PairInputs
from dgl_slr.encodings.paths import triangle_bound
from dgl_slr.graph.links import Links

FOLDS = 10
NEGATIVES = (2, 2, 2)  # For each hidden link: uniform pairs, ends of 2-step walks, ends of 3-step walks.
BATCH_PAIRS = 4096
_MIN_DRAWS, _MAX_TARGETS = 200, 20_000
_MAX_TRIANGLE_WORK = 2**21


class Batch(NamedTuple):
    inputs: PairInputs
    labels: Tensor
    offsets: Tensor  # The log of the density with which each pair was drawn as a negative.


class View(NamedTuple):
    graph: GraphInputs
    batches: list[Batch]


def folds(candidates: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Endless tenths of the link ids in `candidates`. Each ten in a row hide every one of them once."""
    while True:
        yield from np.array_split(rng.permutation(candidates), min(FOLDS, len(candidates)))


def make_view(
    encoder: PairEncoder, hidden: np.ndarray, is_new: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
) -> View:
    """Targets for one encoded graph: the `hidden` links, and drawn pairs that pass `is_new`.

    Negatives that are close in the graph teach the top of the ranking, but drawing them more often would
    bias it. Subtracting `Batch.offsets` from the logits undoes that, and leaves the log-odds against a
    uniformly drawn pair.
    """
    links = encoder.links
    pos = rng.permutation(hidden)[:_MAX_TARGETS]
    affordable = triangle_bound(links, pos).cumsum() <= _MAX_TRIANGLE_WORK // 2
    pos = pos[: max(affordable.sum(), _MIN_DRAWS)]
    counts = max(len(pos), _MIN_DRAWS) * np.array(NEGATIVES)
    neg = _draw(links, counts, rng)
    pairs = np.concatenate([pos, neg[is_new(neg)]])
    inputs = encoder(pairs)
    # The chances of a pair are 2 / n², and its two sums of `returns` over the number of links.
    rates = counts[1:] * links.num_nodes**2 / (2 * len(links))
    offsets = ((int(counts[0]) + inputs.returns @ torch.as_tensor(rates).to(inputs.returns)) / len(pos)).log()
    labels = (inputs.order < len(pos)).float()
    parts = -(-len(pairs) // BATCH_PAIRS)
    part = torch.as_tensor(rng.integers(parts, size=len(pairs)), device=labels.device)
    masks = (part == index for index in range(parts))
    return View(encoder.graph, [Batch(_rows(inputs, mask), labels[mask], offsets[mask]) for mask in masks])


def _draw(links: Links, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    uniform = rng.integers(links.num_nodes, size=(counts[0], 2))
    middles = rng.choice(links.csr[1], counts[1]).repeat(2).reshape(-1, 2)
    two_steps = links.random_neighbors(middles, rng)
    return np.concatenate([uniform, two_steps, links.random_neighbors(rng.choice(links.ends, counts[2]), rng)])


def _rows(inputs: PairInputs, mask: Tensor) -> PairInputs:
    kept = mask[inputs.owners]
    owners = (mask.cumsum(0) - 1)[inputs.owners[kept]]
    return PairInputs(*(column[mask] for column in inputs[:4]), owners, inputs.sides[:, kept])  # type: ignore[call-arg]
