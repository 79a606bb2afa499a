"""The pairs that a network learns from: hidden links, and non-links drawn near and far.

Negatives that are close in the graph teach the top of the ranking, but drawing them more often would bias it. So
each pair comes with an offset, the log of how densely it is drawn as a negative. Subtracting that from the logit
in training leaves the log of how much likelier a pair is to be a hidden link than a pair drawn uniformly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from dgl_slr.graph import recency
from dgl_slr.graph.links import Links
from dgl_slr.graph.paths import cut_into_chunks, group_pairs
from dgl_slr.pairs.blocks import paths
from dgl_slr.pairs.blocks.bands import Bands
from dgl_slr.pairs.blocks.base import from_log_scale
from dgl_slr.pairs.blocks.profiles import nodes_with_a_row
from dgl_slr.pairs.encoder import PairEncoder, PairInputs, input_names

_LEAST_DRAWS = 200  # With fewer hidden links than this, negatives are drawn as if there were so many.
_RECENT_SHARE = 0.05  # Where draws go by recency, an occurrence counts 1 / e at this age.


class Draws(NamedTuple):
    """How many negatives are drawn in each way."""

    uniform: int
    two_steps: int  # The ends of a random walk.
    three_steps: int
    reversed: int  # Links of a directed graph, turned round.
    active: int  # Two nodes of a timed graph, each drawn by its recent links.
    known: int  # Links of a graph with repeats.

    @classmethod
    def for_links(cls, num_hidden: int) -> Draws:
        unit = max(num_hidden, _LEAST_DRAWS)
        return cls(4 * unit, two_steps=2 * unit, three_steps=2 * unit, reversed=unit, active=2 * unit, known=2 * unit)


class _Chances(NamedTuple):
    """The chance of each node and link in the draws that only some graphs have."""

    active: np.ndarray | None  # [nodes] It adds up to 1 on each side.
    known: np.ndarray | None  # [links]

    @classmethod
    def for_graph(cls, links: Links) -> _Chances:
        active = None
        weight = None if links.count is None else links.count.astype(np.float64)
        if links.time is not None:
            (weight,) = recency.decayed_counts(links, (_RECENT_SHARE,))
            active = links.sum_at_nodes(np.log1p(weight))
            active /= active.sum() if links.side is None else active.sum() / 2
        if weight is None or links.count is None:
            return cls(active, known=None)
        return cls(active, known=(np.sqrt(weight) / np.sqrt(weight).sum() + 1 / len(links)) / 2)


class Targets(NamedTuple):
    """Encoded pairs with their labels."""

    inputs: PairInputs
    labels: Tensor  # [pairs] 1 for a hidden link, 0 for a negative.
    offsets: Tensor  # [pairs]
    hidden_row: np.ndarray  # [pairs] Which of the hidden links each pair is, or -1.


def pair_losses(logits: Tensor, labels: Tensor, offsets: Tensor) -> Tensor:
    """The loss of each pair."""
    return binary_cross_entropy_with_logits(logits - offsets, labels, reduction="none")


def encode_targets(
    encoder: PairEncoder, hidden: np.ndarray, is_new: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
) -> Iterator[Targets]:
    """The `hidden` links [n, 2] of the encoded graph, and drawn pairs that pass `is_new`, in chunks."""
    links = encoder.links
    draws = Draws.for_links(len(hidden))
    chances = _Chances.for_graph(links)
    negatives = np.concatenate([_draw(links, draws, rng), *_draw_by_chances(links, draws, chances, rng)])
    keep = is_new(negatives)
    if links.time is not None:
        # Nodes without links have not appeared yet. One with features may be about to, and would join an old node.
        has_link = links.degree[negatives] > 0
        features = encoder.graph.features
        is_known = has_link if features is None else has_link | nodes_with_a_row(features)[negatives]
        keep &= is_known.all(axis=1) & has_link.any(axis=1)
    bands = encoder.blocks.get(Bands.name)
    if isinstance(bands, Bands) and len(bands.likely):
        # Where many links are missing, the best non-links are mostly those. As negatives they would flatten the top.
        keep &= bands.likely.find(negatives) < 0

    pairs, rows = group_pairs(np.concatenate([hidden, negatives[keep]]), turn=not links.directed)
    for chunk in cut_into_chunks(links, pairs):
        inputs = encoder(encoder.graph.tensor(pairs[chunk]))
        density = _density(encoder, draws, pairs[chunk], inputs.encoding)
        if links.time is not None or links.count is not None:
            density += encoder.graph.floats(_density_by_chances(links, draws, chances, pairs[chunk]))
        is_hidden = rows[chunk] < len(hidden)
        yield Targets(
            inputs,
            labels=encoder.graph.floats(is_hidden),
            offsets=(density / len(hidden)).log(),
            hidden_row=np.where(is_hidden, rows[chunk], -1),
        )


def _draw(links: Links, draws: Draws, rng: np.random.Generator) -> np.ndarray:
    """Pairs [n, 2] of all sorts, among which there may be links and loops."""
    if links.side is None:
        uniform = rng.integers(links.num_nodes, size=(draws.uniform, 2))
    else:
        sides = np.flatnonzero(~links.side), np.flatnonzero(links.side)
        uniform = np.stack([rng.choice(nodes, draws.uniform) for nodes in sides], axis=1)

    # A walk grows from its middle: a node drawn by degree for two steps, and a link for three.
    middle_nodes = rng.choice(links.csr[1], draws.two_steps).repeat(2).reshape(-1, 2)
    middle_links = rng.choice(links.undirected.ends, draws.three_steps)
    walked = links.random_neighbors(np.concatenate([middle_nodes, middle_links]), rng)
    if links.directed or links.count is not None:
        walked = walked[links.undirected.is_new(walked)]  # The encoding does not tell how often a walk ends in a link.
    if not links.directed:
        return np.concatenate([uniform, walked])
    walked = rng.permuted(walked, axis=1)
    turned_round = rng.choice(links.ends, draws.reversed)[:, ::-1]
    return np.concatenate([uniform, walked, turned_round])


def _density(encoder: PairEncoder, draws: Draws, pairs: np.ndarray, encoding: Tensor) -> Tensor:
    """How often `_draw` gives each pair, in units of one uniform draw's chance of it."""
    links = encoder.links
    names = input_names(tuple(encoder.blocks)).pairs
    two_steps = from_log_scale(encoding[:, names.index(paths.TWO_STEP_WALK)]) / paths.TWO_STEP_SCALE
    three_steps = from_log_scale(encoding[:, names.index(paths.THREE_STEP_WALK)]) / paths.THREE_STEP_SCALE
    # A walk's chance of a pair is that column over the number of links, and a uniform draw's is 1 / `pool`.
    # Directions halve both.
    pool = _pool(links)
    density = (draws.two_steps * two_steps + draws.three_steps * three_steps) * (pool / len(links.undirected))
    if links.count is not None:
        density = density * encoder.graph.floats(links.undirected.find(pairs) < 0)
    if links.directed:
        is_reversed = encoder.graph.tensor(links.find(pairs[:, ::-1]) >= 0)
        density = torch.where(is_reversed, draws.reversed * 2 * pool / len(links), density)
    return draws.uniform + density


def _pool(links: Links) -> float:
    """One over a uniform draw's chance of a pair, if directions do not count."""
    return links.num_nodes**2 / 2 if links.side is None else links.num_pairs


def _draw_by_chances(links: Links, draws: Draws, chances: _Chances, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Pairs [n, 2] of active nodes, and known pairs."""
    if chances.active is not None:
        of_ends = (
            [chances.active] * 2 if links.side is None else [chances.active * ~links.side, chances.active * links.side]
        )
        yield np.stack([rng.choice(links.num_nodes, draws.active, p=chance) for chance in of_ends], axis=1)
    if chances.known is not None:
        yield rng.choice(links.ends, draws.known, p=chances.known)


def _density_by_chances(links: Links, draws: Draws, chances: _Chances, pairs: np.ndarray) -> np.ndarray:
    """Like `_density`, for `_draw_by_chances`."""
    density = np.zeros(len(pairs))
    if chances.active is not None:
        num_orders = 2 if links.side is None else 1
        density += draws.active * num_orders * chances.active[pairs].prod(axis=1)
    if chances.known is not None:
        ids = links.find(pairs)
        num_directions = 2 if links.directed and links.side is None else 1
        density += draws.known * num_directions * np.where(ids >= 0, chances.known[ids], 0)
    return density * _pool(links)
