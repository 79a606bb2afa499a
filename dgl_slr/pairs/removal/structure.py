"""The blocks that read only which nodes are linked, worked out again for the two ends of a pair."""

from __future__ import annotations

import numpy as np
import torch

from dgl_slr.pairs.blocks import matches as match_search
from dgl_slr.pairs.blocks import regression as ridge
from dgl_slr.pairs.blocks.base import once_per_graph
from dgl_slr.pairs.blocks.closest import Steps, by_cosine, by_jaccard
from dgl_slr.pairs.blocks.surroundings import Surroundings
from dgl_slr.pairs.blocks.votes import NUM_MATCHES, Votes
from dgl_slr.pairs.blocks.walks import Walks
from dgl_slr.pairs.prepared import PreparedGraph
from dgl_slr.pairs.primitives import compiled
from dgl_slr.pairs.primitives.rows import SparseRows
from dgl_slr.pairs.primitives.walks import WalkTable
from dgl_slr.pairs.removal.thinned import Changed, Thinned, with_tables


def surroundings(block: Surroundings, thinned: Thinned) -> Changed:
    """The ends' statistics are counted again. A component splits only if an end loses its last link."""
    rows = thinned.host_rows
    start, neighbor = rows.arrays
    neighbors = [neighbor[start[end] : start[end + 1]].astype(np.int64) for end in thinned.ends]
    degree = np.array([len(nodes) for nodes in neighbors])
    owner = np.arange(2).repeat(degree)
    others = np.concatenate(neighbors)
    their_degrees = start[others + 1] - start[others]

    def neighbor_mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(owner, values, 2) / np.maximum(degree, 1)

    own_links = torch.from_numpy(np.stack([thinned.ends[owner], others], axis=1))
    triangles = np.bincount(owner[compiled.intersect(rows, rows, own_links).owner.numpy()], minlength=2) / 2
    # The h-index of the neighbours' degrees bounds the core number, and stands in for it.
    h_index = [(np.sort(their_degrees[owner == end])[::-1] > np.arange(degree[end])).sum() for end in (0, 1)]
    component_size = np.where(degree > 0, _component_sizes(thinned.whole)[thinned.ends], 1)
    of_ends = {
        "degree": np.log1p(degree),
        "has no link": degree == 0,
        "has one link": degree == 1,
        "clustering": 2 * triangles / np.maximum(degree * (degree - 1), 1),
        "triangles": np.log1p(triangles) / 2,
        "core number": np.log1p(h_index),
        "neighbours' log degree": neighbor_mean(np.log1p(their_degrees)),
        "return after 2 steps": neighbor_mean(1 / their_degrees),
        "neighbours' degree": np.log1p(neighbor_mean(their_degrees)),
        "component size": np.log(component_size) / 4,
        "share of its component": 1 / component_size,
    }
    return Changed(thinned.columns(block), {name: values.astype(float) for name, values in of_ends.items()})


@once_per_graph
def _component_sizes(graph: PreparedGraph) -> np.ndarray:
    component = graph.undirected.component
    return np.bincount(component)[component]


def walks(block: Walks, thinned: Thinned) -> Changed:
    """Walk again from both ends. As always, the pair's own link counts for its ends and not for the pair."""
    graph = thinned.graph
    ends = torch.from_numpy(thinned.ends)

    def table_without(hidden: torch.Tensor) -> WalkTable:
        return compiled.walk_table(thinned.host_rows, ends, hidden, graph.settings.walk_resolution).to(graph.device)

    table = table_without(torch.full_like(ends, -1))
    of_ends = with_tables(block, graph=thinned.alone.graph, table=table).of_nodes()
    if len(thinned.pair.linked_rows):
        table = table_without(ends.flip(0))
    return Changed(thinned.columns_alone(block, table=table), of_ends)


def votes(block: Votes, thinned: Thinned) -> Changed:
    """Find the matches of both ends again."""
    graph = thinned.graph
    ends = np.sort(thinned.ends)
    match = np.zeros((graph.links.num_nodes, NUM_MATCHES), np.int32)
    num_shared = np.zeros(match.shape, np.int32)
    for end in ends:
        by_jaccard(*thinned.host_rows.arrays, end, end + 1, match, num_shared)
    is_match = num_shared[ends] > 0
    matches = _rows_of_ends(graph, ends, match[ends], is_match)
    return Changed(thinned.columns(block, _matches=matches, _num_shared=graph.tensor(num_shared[ends][is_match])), {})


def regression(block: ridge.Regression, thinned: Thinned) -> Changed:
    """Find the matches of both ends again, and regress each end on its own."""
    return Changed(thinned.columns(block, _coefficients=coefficients_of_ends(thinned)), {})


def coefficients_of_ends(thinned: Thinned) -> ridge.Coefficients:
    """`regression.coefficients` for the two ends alone. The arrays for all other nodes and links stay unwritten."""
    graph = thinned.graph
    start, neighbor = thinned.host_rows.arrays
    degree = np.diff(start)
    weight = np.maximum(degree, 1) ** -0.5
    steps = Steps(neighbor, *(np.empty(len(neighbor), kind) for kind in (np.int64, np.int64, float)))
    match = np.empty((len(degree), match_search.NUM_MATCHES), np.int32)
    similarity = np.empty(match.shape, np.float32)
    ends = np.sort(thinned.ends)
    gram = np.zeros((2, 1, match.shape[1], match.shape[1]))
    overlap = np.zeros(gram.shape[:3])
    newest = np.full(len(degree), -1, np.int32)
    for number, end in enumerate(ends):
        places = slice(start[end], start[end + 1])
        others = neighbor[places].astype(np.int64)
        steps.first[places] = start[others]
        steps.stop[places] = np.where(degree[others] <= ridge._HUB_DEGREE, start[others + 1], start[others])
        steps.weight[places] = weight[others]
        match[end] = -1
        by_cosine(start, steps, end, end + 1, match, similarity)
        ridge._normal_equations(start, neighbor, weight, match, end, newest, gram[number], overlap[number])

    system = torch.from_numpy(gram[:, 0] + ridge._RIDGE * np.eye(match.shape[1]))
    solved = torch.cholesky_solve(torch.from_numpy(overlap[:, 0, :, None]), torch.linalg.cholesky(system))
    is_match = match[ends] >= 0
    return ridge.Coefficients(
        matches=_rows_of_ends(graph, ends, match[ends], is_match),
        similarity=graph.floats(similarity[ends][is_match]),
        coefficient=graph.floats(solved[:, :, 0].numpy()[is_match]),
    )


def _rows_of_ends(graph: PreparedGraph, ends: np.ndarray, match: np.ndarray, is_match: np.ndarray) -> SparseRows:
    """Sparse rows that are empty but for those of two ascending `ends`, from their matches [2, room]."""
    lengths = np.zeros(graph.links.num_nodes + 1, np.int64)
    lengths[ends + 1] = is_match.sum(axis=1)
    return graph.sparse_rows(lengths.cumsum(), match[is_match])
