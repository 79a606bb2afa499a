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


def periods(links: Links, stop: int, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For a graph with times, up to `count` cuts among its first `stop` links: the link ids before each, and the
    next ones between nodes that are known by then. Equal times stay together."""
    order, found = np.argsort(np.asarray(links.time), kind="stable"), []
    times = np.asarray(links.time)[order]
    for cut in times.searchsorted(times[np.linspace(0.4 * stop, 0.92 * stop, count).astype(int)]):
        end = min(times.searchsorted(times[min(cut + cut // 8, len(times) - 1)], "right"), stop)
        if len(after := among_known(links, order[:cut], order[cut:end])):
            found.append((order[:cut], after))
    return found


def among_known(links: Links, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The links in `after` whose ends both have a link in `before`."""
    return after[(links[before].degree[links.ends[after]] > 0).all(axis=1)]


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
    if links.time is not None:
        neg = neg[(links.degree[neg] > 0).all(axis=1)]
    pairs = np.concatenate([pos, neg[is_new(neg)]])
    inputs = encoder(pairs)
    # A walk's chance of a pair is one of its two sums of `returns` over the number of links. A uniform draw's is
    # 1 / `pool`, and directions halve both.
    pool = links.num_nodes**2 / 2 if links.side is None else links.num_pairs
    rates = torch.as_tensor(counts[1:] * pool / len(links.undirected)).to(inputs.returns)
    density = inputs.returns @ rates
    if links.directed:
        returned = torch.as_tensor(links.find(pairs[:, ::-1]) >= 0, device=density.device)[inputs.order]
        density = torch.where(returned, int(counts[0]) // 4 * 2 * pool / len(links), density)
    offsets = ((int(counts[0]) + density) / len(pos)).log()
    labels = (inputs.order < len(pos)).float()
    parts = -(-len(pairs) // BATCH_PAIRS)
    part = torch.as_tensor(rng.integers(parts, size=len(pairs)), device=labels.device)
    masks = (part == index for index in range(parts))
    return View(encoder.graph, [Batch(_rows(inputs, mask), labels[mask], offsets[mask]) for mask in masks])


def _draw(links: Links, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Uniform pairs, and the ends of 2- and 3-step walks. In a directed graph, also links turned round."""
    pools = (
        [np.arange(links.num_nodes)] * 2 if links.side is None else [np.flatnonzero(links.side == s) for s in (0, 1)]
    )
    drawn = [np.stack([rng.choice(pool, counts[0]) for pool in pools], axis=1)]
    middles = rng.choice(links.csr[1], counts[1]).repeat(2).reshape(-1, 2)
    walked = links.random_neighbors(np.concatenate([middles, rng.choice(links.undirected.ends, counts[2])]), rng)
    if links.directed:
        drawn.append(rng.choice(links.ends, counts[0] // 4)[:, ::-1])
        walked = rng.permuted(walked[links.undirected.is_new(walked)], axis=1)
    return np.concatenate([*drawn, walked])


def _rows(inputs: PairInputs, mask: Tensor) -> PairInputs:
    kept = mask[inputs.owners]
    owners = (mask.cumsum(0) - 1)[inputs.owners[kept]]
    return PairInputs(*(column[mask] for column in inputs[:4]), owners, inputs.sides[:, kept])  # type: ignore[call-arg]
