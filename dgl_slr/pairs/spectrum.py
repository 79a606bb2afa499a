"""The leading eigenvectors of a graph's regularised adjacency matrix, weighted as three bands.

Positive eigenvalues hold communities, and negative ones hold roles that link to each other. The vectors come from
a fixed number of block power steps, whose start is a function of each node's surroundings and never of its number.
The steps run in double precision, because on a regular graph they magnify rounding errors a great deal.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dgl_slr._kernels import Array, in_threads, kernel, prefetch
from dgl_slr._vectors import load, store, zeros
from dgl_slr.graph.colors import refine
from dgl_slr.graph.links import Links

BAND_NAMES = ("broadest communities", "communities", "opposite roles")
_ROUNDS = 6  # Each takes two steps.
_START_STEPS = 3
_WAVE_FREQUENCY = 20  # So high that the starts of unlike nodes are unrelated.
_FADE = 0.8
_ROWS_AT_ONCE = 1024
_VECTOR = 32  # A step sums this many columns at a time.


class Spectrum(NamedTuple):
    """Two nodes' inner product under a band's weights is an entry of a function of the matrix.

    So it depends on no sign or basis.
    """

    vectors: Tensor  # [nodes, vectors]
    weights: Tensor  # [3, vectors] Each band's weight for each vector.
    leverages: Tensor  # [3, nodes] How much of a node's place in each band its own links make up.


@kernel
def _scaled_neighbor_sums(
    start: Array, neighbor: Array, scale: Array, row_of: Array, block: Array, first: int, stop: int, out: Array
) -> None:
    width = block.shape[1]
    whole_vectors = width - width % _VECTOR
    last_place = len(neighbor) - 1
    for node in range(first, stop):
        for column in range(0, whole_vectors, _VECTOR):
            total = zeros(block, _VECTOR)
            for place in range(start[node], start[node + 1]):
                ahead = row_of[neighbor[min(place + 8, last_place)]] * width + column
                for line in range(0, _VECTOR, 8):
                    prefetch(block, ahead + line)
                other = neighbor[place]
                total += load(block, row_of[other] * width + column, _VECTOR) * (scale[other] * scale[node])
            store(out, node * width + column, total)
        for column in range(whole_vectors, width):
            out[node, column] = 0
        for place in range(start[node], start[node + 1] if whole_vectors < width else 0):
            other = neighbor[place]
            for column in range(whole_vectors, width):
                out[node, column] += block[row_of[other], column] * (scale[other] * scale[node])


def _step(links: Links, scale: Array, block: Tensor, row_of: Array, out: Tensor) -> Tensor:
    """Multiply by the scaled adjacency matrix. Node u brings row `row_of[u]` of `block`."""

    def work(first: int, stop: int) -> None:
        _scaled_neighbor_sums(*links.rows, scale, row_of, block.numpy(), first, stop, out.numpy())

    nodes_per_thread = 2**22 * links.num_nodes // (len(links) * block.shape[1])
    in_threads(work, links.num_nodes, nodes_per_thread)
    return out


@cache
def _wave_numbers() -> Array:
    """Stored, and not drawn, so that no score depends on a library's random generator."""
    return np.loadtxt(Path(__file__).with_name("start_waves.txt")).ravel()


def _start(links: Links, num_vectors: int) -> Tensor:
    """Waves over each node's mean log degree at 0, 1, 2 and 3 steps."""
    means = [np.log1p(links.degree)]
    for _ in range(_START_STEPS):
        means.append(links.matrix @ means[-1] / np.maximum(links.degree, 1))
    places = np.column_stack([*means, np.ones(links.num_nodes)])
    waves = _wave_numbers()[: places.shape[1] * num_vectors].reshape(-1, num_vectors) * _WAVE_FREQUENCY
    return (torch.from_numpy(places) @ torch.from_numpy(waves)).cos_()


def _ritz_pairs(links: Links, block: Tensor, scale: Array) -> tuple[Tensor, Tensor]:
    """Approximate eigenvalues and eigenvectors, from the start `block`, which is overwritten.

    The steps would magnify rounding errors into directions that the start lacks, and those errors depend on
    node numbers. So nodes that are alike share one row, and a direction that is nearly spent is not restored.
    """
    colors = refine(links, links.degree, 2 * _ROUNDS + _START_STEPS + 1)
    first_alike = np.unique(colors, return_index=True)[1][colors]
    itself = np.arange(links.num_nodes)
    spent = 1e-4 * (32 / block.shape[1]) ** 4  # More vectors reach down to smaller eigenvalues.
    other = torch.empty_like(block)  # The steps go back and forth between two blocks.
    for _ in range(_ROUNDS):
        _step(links, scale, block, first_alike, out=other)
        _step(links, scale, other, itself, out=block)
        sizes, axes = torch.linalg.eigh(block.T @ block)
        floor = spent * sizes[-1].clamp(min=1e-30)
        torch.mm(block, axes * (sizes.clamp(min=0) + floor).rsqrt(), out=other)
        block, other = other, block
    torch.index_select(block, 0, torch.from_numpy(first_alike), out=other)
    values, axes = torch.linalg.eigh(other.T @ _step(links, scale, other, itself, out=block))
    return values, torch.mm(other, axes, out=block)


@torch.no_grad()
def spectrum(links: Links, num_vectors: int, likely: np.ndarray) -> Spectrum:
    """The spectrum of a graph that has at least one link. The pairs in `likely` [k, 2] count as links too."""
    # Adding the mean degree keeps small dense pieces from taking all the leading vectors.
    scale = (links.degree + 2 * len(links) / links.num_nodes) ** -0.5
    completed = links.plus(likely) if len(likely) else links
    values, vectors = _ritz_pairs(completed, _start(links, num_vectors), scale)

    # The last vectors have not converged, so the weights fade to nothing where those begin.
    sizes = values.abs()
    faded = (sizes - _FADE * sizes.sort().values[num_vectors // 8]).clamp(min=0)
    broadest = values.clamp(min=0) * (values / sizes.max()) ** 16
    weights = torch.stack([broadest, faded.where(values > 0, 0), faded.where(values < 0, 0)])
    leverages = (weights / sizes.clamp(min=1e-9)) @ vectors.square().T
    # Without the scale, inner products approximate the adjacency matrix itself.
    vectors /= torch.from_numpy(scale)[:, None]
    return Spectrum(vectors.float(), weights.float(), leverages.float())


def likely_links(links: Links, num_vectors: int, rounds: int) -> np.ndarray:
    """The non-links [k, 2] that are nearer 1 than 0 in the adjacency matrix, as the spectrum rebuilds it.

    Each round rebuilds it with those of the round before. There are at most a third as many as there are links,
    or non-links.
    """
    likely = links.ends[:0]
    most = min(len(links), links.num_non_links) // 3
    for _ in range(rounds if len(links) else 0):
        vectors, weights, _leverages = spectrum(links, num_vectors, likely)
        weighted = vectors * (weights[1] - weights[2])
        found_pairs = []
        found_values = []
        for first in range(0, links.num_nodes, _ROWS_AT_ONCE):
            rebuilt = (weighted[first : first + _ROWS_AT_ONCE] @ vectors[first:].T).triu_(1).numpy()
            places = np.argwhere(rebuilt > 0.5)
            places = places[links.is_new(places + first)]
            found_pairs.append(places + first)
            found_values.append(rebuilt[places[:, 0], places[:, 1]])
        likely = np.concatenate(found_pairs)
        if len(likely) > most:
            values = np.concatenate(found_values)
            likely = likely[values > np.partition(values, -most - 1)[-most - 1]]
    return likely
