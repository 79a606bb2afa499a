"""The blocks that hold a vector for each node, with the vectors of a pair's two ends worked out again.

Such a vector is a sum over the node's neighbours. All other nodes keep theirs.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dgl_slr.pairs.blocks import profiles as profile_block
from dgl_slr.pairs.blocks.base import by_role, once_per_graph
from dgl_slr.pairs.blocks.factors import Factors, factorization
from dgl_slr.pairs.blocks.latest import _OWN_SCALES, LatestLinks
from dgl_slr.pairs.prepared import PreparedGraph
from dgl_slr.pairs.removal.thinned import Changed, Thinned, with_tables


def factors(block: Factors, thinned: Thinned) -> Changed:
    """Fold each end into the held factors, as a new node with the links that it has left."""
    vectors, _, values, scale = factorization(thinned.whole)
    sums = torch.stack([scale[nodes].square() @ vectors[nodes] for nodes in thinned.neighbors])
    folded = with_tables(block, _vectors=sums / values.clamp(min=0.01 * float(values.max())))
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
    return Changed(thinned.columns(block, _recency=recency) | by_role(thinned.pair, of_ends), {})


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
