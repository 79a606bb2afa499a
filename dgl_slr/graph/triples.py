"""Links with relations, in node numbers.

A *triple* is a row (source, target, relation). A pair may stand in several triples, one for each of its relations.
In a graph with node types, a relation only runs from nodes of one type to nodes of one type.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from dgl_slr.graph.links import Links


def with_relation(pairs: np.ndarray, relation: int | np.ndarray) -> np.ndarray:
    """Make triples [n, 3] of pairs [n, 2] and one relation, or one for each pair.

    Examples
    --------
    >>> with_relation(np.array([[0, 1], [1, 2]]), 7).tolist()
    [[0, 1, 7], [1, 2, 7]]
    """
    triples = np.empty((len(pairs), 3), np.int64)
    triples[:, 0] = pairs[:, 0]
    triples[:, 1] = pairs[:, 1]
    triples[:, 2] = relation
    return triples


def with_every_relation(pairs: np.ndarray, num_relations: int) -> np.ndarray:
    """The triples [n * relations, 3] of each pair with each relation, pair after pair."""
    return with_relation(pairs.repeat(num_relations, axis=0), np.tile(np.arange(num_relations), len(pairs)))


def with_each_node(triple: np.ndarray, end: int, nodes: np.ndarray) -> np.ndarray:
    """The triples [nodes, 3] that put each of `nodes` in place of a triple's source (end 0) or target (end 1)."""
    triples = np.empty((len(nodes), 3), np.int64)
    triples[:, end] = nodes
    triples[:, 1 - end] = triple[1 - end]
    triples[:, 2] = triple[2]
    return triples


def can_be_end(links: Links, relation: int, end: int) -> np.ndarray:
    """A mask [nodes] of the nodes whose type or side lets them be a relation's source (end 0) or target (end 1)."""
    if links.node_type is not None and links.relation_types is not None:
        return links.node_type == links.relation_types[relation, end]
    if links.side is not None:
        return links.side == bool(end)
    return np.ones(links.num_nodes, bool)


def have_their_types(links: Links, triples: np.ndarray) -> np.ndarray:
    """Whether the two ends of each triple [n, 3] are of the types that its relation joins, in a graph with types."""
    assert links.node_type is not None
    assert links.relation_types is not None
    source, target, relation = triples.T
    source_type, target_type = links.relation_types.T
    return (links.node_type[source] == source_type[relation]) & (links.node_type[target] == target_type[relation])


def count_typed_pairs(links: Links) -> np.ndarray:
    """How many pairs each relation could join, as an array [relations], in a graph with types."""
    assert links.node_type is not None
    assert links.relation_types is not None
    type_size = np.bincount(links.node_type, minlength=links.relation_types.max() + 1)
    source_type, target_type = links.relation_types.T
    num_loops = np.where(source_type == target_type, type_size[source_type], 0)
    return type_size[source_type] * type_size[target_type] - num_loops


def merged_arrays(links: Links) -> dict[str, Any]:
    """The `arrays` of the graph with one link for each pair: its weights added up, and its earliest time."""
    link_of_triple = pd.factorize(links.keys(links.triples) // links.num_relations)[0]
    _, first_triples = np.unique(link_of_triple, return_index=True)
    arrays = {name: array for name, array in links.arrays().items() if name in ("directed", "side")}
    arrays["ends"] = links.ends[first_triples]
    if links.weight is not None:
        arrays["weight"] = np.bincount(link_of_triple, links.weight)
    if links.time is not None:
        arrays["time"] = links.time[first_triples]
        np.minimum.at(arrays["time"], link_of_triple, links.time)
    return arrays


def renumbered(rows: np.ndarray, new_number: np.ndarray) -> np.ndarray:
    """Pairs [n, 2] or triples [n, 3] in which each node u has become `new_number[u]`."""
    return np.concatenate([new_number[rows[:, :2]], rows[:, 2:]], axis=1)
