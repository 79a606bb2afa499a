"""The blocks that hold a vector for each node, with the vectors of a pair's two ends worked out again.

Such a vector is a sum over the node's neighbours. All other nodes keep theirs.
"""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dgl_slr.graph.links import Links
from dgl_slr.graph.vicinity import neighbors_of
from dgl_slr.pairs.blocks import profiles as profile_block
from dgl_slr.pairs.blocks.bands import Bands
from dgl_slr.pairs.blocks.base import by_role, once_per_graph
from dgl_slr.pairs.blocks.factors import _ADDED_MEAN_DEGREES, Factors
from dgl_slr.pairs.blocks.latest import _OWN_SCALES, LatestLinks
from dgl_slr.pairs.prepared import PreparedGraph
from dgl_slr.pairs.removal.structure import coefficients_of_ends
from dgl_slr.pairs.removal.thinned import Changed, Thinned, with_tables
from dgl_slr.pairs.spectrum import BAND_NAMES

_LEAST_VALUE = 0.01  # As a share of the largest. Dividing by a smaller eigenvalue would only magnify noise.
_inverse_eigenvalues: WeakKeyDictionary[Bands, np.ndarray] = WeakKeyDictionary()


def bands(block: Bands, thinned: Thinned) -> Changed:
    """Take out of each end's place in the eigenvectors what its removed links had brought."""
    links = thinned.whole.undirected
    weights = block._weights[0].cpu().numpy()
    added_degree = 2 * len(links) / links.num_nodes
    if block not in _inverse_eigenvalues:
        _inverse_eigenvalues[block] = _rayleigh_inverses(links, block._vectors.cpu().numpy(), added_degree)

    rows = np.empty((2, weights.shape[1]), np.float32)
    products = np.empty((len(weights), 2), np.float32)  # With the neighbours that are left, over their lengths.
    for number, (end, nodes) in enumerate(zip(thinned.ends, thinned.neighbors, strict=True)):
        before = neighbors_of(links, end)
        is_left = np.zeros(len(before), bool)
        is_left[before.searchsorted(nodes.cpu().numpy())] = True
        near = block._vectors[thinned.graph.tensor(np.append(before, end))].cpu().numpy()
        lost = ~is_left / (links.degree[before] + added_degree) @ near[:-1]
        rows[number] = near[-1] - lost * _inverse_eigenvalues[block]
        near_lengths = block._lengths.index_select(1, nodes).cpu().numpy()
        products[:, number] = (weights * rows[number] @ near[:-1][is_left].T / near_lengths).sum(axis=1)

    lengths = np.sqrt(weights @ rows.T**2) + 1e-3 * links.num_nodes**-0.5
    degrees = np.maximum([len(nodes) for nodes in thinned.neighbors], 1)
    of_ends = {}
    for band, length, product in zip(BAND_NAMES, lengths, products, strict=True):
        of_ends[f"{band}: its links' cosine"] = product / length / degrees
        of_ends[f"{band}: length"] = np.log((length / degrees) ** 2 + 1e-6) / 4
    floats = thinned.graph.floats
    return Changed(thinned.columns_alone(block, _vectors=floats(rows), _lengths=floats(lengths)), of_ends)


def _rayleigh_inverses(links: Links, rows: np.ndarray, added_degree: float) -> np.ndarray:
    """One over the eigenvalue of each vector of `Bands`, which does not keep them, or 0 for a negligible one."""
    share = (1 / (links.degree[:, None] + added_degree)).astype(np.float32)
    scaled = share * rows
    squares = np.einsum("ij,ij->j", scaled, rows) + 1e-30
    values = np.einsum("ij,ij->j", scaled, links.matrix @ scaled) / squares
    is_large = np.abs(values) > _LEAST_VALUE * np.abs(values).max()
    return np.divide(1, values, out=np.zeros_like(values), where=is_large)


def factors(block: Factors, thinned: Thinned) -> Changed:
    """Fold each end into the held factors, as a new node with the links that it has left.

    The factors would in truth turn with the end, as far as they are made of its own row. That share stays as it is.
    """
    degree = thinned.whole.degree
    share = 1 / (degree + _ADDED_MEAN_DEGREES * degree.mean())
    values = block._weights[0]  # The singular values.
    sums = torch.stack([share[nodes] @ block._vectors[nodes] for nodes in thinned.neighbors])
    as_new_nodes = sums / values.clamp(min=_LEAST_VALUE * float(values.max()))
    ends = thinned.pair.ends[0]
    held = block._vectors[ends]
    leverage = (share[ends] * held.square().sum(dim=1)).clamp(max=1)
    folded = with_tables(block, _vectors=as_new_nodes.lerp(held, leverage[:, None]))
    lengths = folded._products(thinned.graph.tensor(np.array([[0, 0], [1, 1]]))).sqrt() + 1e-3
    return Changed(thinned.columns_alone(folded, _lengths=lengths), {})


def latest_links(block: LatestLinks, thinned: Thinned) -> Changed:
    """Each end's links move up in its order of recency, into the places of those that have gone."""
    graph = thinned.graph
    recency = block._recency.clone()
    unit_vectors = block._table[: graph.links.num_nodes, 0]
    cosines = []
    for end, other, nodes, links in zip(
        thinned.ends, thinned.ends[::-1], thinned.neighbors, thinned.links, strict=True
    ):
        half_links = 2 * links + (nodes < int(end))
        age = pd.Series(recency[-1, half_links].cpu().numpy()).rank(ascending=False).to_numpy() - 1
        recency[:, half_links] = graph.floats(np.exp(-age / np.array(_OWN_SCALES)[:, None]))
        cosines.append(_unit(recency[:, half_links] @ unit_vectors[nodes]) @ unit_vectors[int(other)])
    names = [f"factor cosine of its latest {scale} links" for scale in _OWN_SCALES]
    of_ends = dict(zip(names, torch.stack(cosines, dim=1)[:, :, None], strict=True))
    sums = thinned.columns(block, _recency=recency, _coefficients=coefficients_of_ends(thinned))
    return Changed(sums | by_role(thinned.pair, of_ends), {})


@once_per_graph
def _whitened_features(graph: PreparedGraph) -> Tensor:
    """The rows whose mean over a node's neighbours is its regression profile. `Profiles` does not keep them."""
    links = graph.undirected
    has_row = np.asarray(graph.features).any(axis=1)
    features = np.asarray(graph.features, np.float32)[:, : profile_block._MOST_COLUMNS]
    whitened = np.zeros_like(features)
    side = np.zeros(links.num_nodes, bool) if links.side is None else links.side
    for nodes in (side & has_row, ~side & has_row):
        if links.degree[nodes].any():
            _, whitened[nodes], _ = profile_block._regress(features[nodes], links.degree[nodes])
    return graph.tensor(whitened)


def profiles(block: profile_block.Profiles, thinned: Thinned) -> Changed:
    """Take each end's first two profiles over the neighbours that it has left."""
    whitened = _whitened_features(thinned.whole)
    whole_table = block._table.view(-1, *whitened.shape)
    table = whole_table[:, thinned.pair.ends[0]]
    for number, nodes in enumerate(thinned.neighbors):
        table[1, number] = _unit(whole_table[0, nodes].sum(dim=0))
        table[2, number] = whitened[nodes].sum(dim=0) / max(len(nodes), 1)
        if not len(nodes):
            table[3, number] = 0
    return Changed(thinned.columns_alone(block, _table=table.reshape(-1, 1, whitened.shape[1]).contiguous()), {})


def _unit(rows: Tensor) -> Tensor:
    return rows / (rows.norm(dim=-1, keepdim=True) + 1e-3)
