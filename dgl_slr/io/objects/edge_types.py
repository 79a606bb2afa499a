"""The edge types of a heterograph: which only turn another round, and how several become relations."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import id_index
from dgl_slr.graph.network import RELATION
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.objects import numbered
from dgl_slr.io.relations import NodeTypes

# How people name an edge type that only turns another round: rev_likes, liked_by, likes-inverse.
REVERSE_NAME = re.compile(r"(?i:^(rev|reverse|inv|inverse)[-_ ]|[-_ ](by|rev|reverse|inv|inverse)$)|[a-z]By$")


class EdgeType(NamedTuple):
    """The edges of one type."""

    source_type: str
    name: str
    target_type: str
    ends: np.ndarray  # [edges, 2] Numbered within each node type.
    attributes: dict[str, np.ndarray]  # Each has one number for each edge.


def are_reverses(first: EdgeType, second: EdgeType) -> bool:
    """Whether one edge type holds just the edges of the other, turned round."""
    if (first.source_type, first.target_type) != (second.target_type, second.source_type):
        return False
    return np.array_equal(np.unique(first.ends, axis=0), np.unique(second.ends[:, ::-1], axis=0))


def with_attributes_of(forward: EdgeType, reverse: EdgeType) -> EdgeType:
    """Add to an edge type the attributes that only its reverse has."""
    missing = [name for name in reverse.attributes if name not in forward.attributes]
    if not missing or len(forward.ends) != len(reverse.ends):
        return forward
    reverse_edge = np.empty(len(forward.ends), np.int64)
    reverse_edge[np.lexsort(forward.ends.T)] = np.lexsort(reverse.ends[:, ::-1].T)
    added = {name: reverse.attributes[name][reverse_edge] for name in missing}
    return forward._replace(attributes=forward.attributes | added)


def as_relations(edge_types: list[EdgeType], sizes: Mapping[str, int], options: Options) -> Edges:
    """The edges of all types, with their type in the column "relation". `sizes` counts the nodes of each type."""
    edge_types, notes = _without_named_reverses(edge_types)
    type_names = tuple(sizes)
    first_node = dict(zip(type_names, np.cumsum([0, *sizes.values()]).tolist(), strict=False))
    all_ends = []
    for edge_type in edge_types:
        numbered.check_ends(edge_type.ends, sizes[edge_type.source_type], sizes[edge_type.target_type])
        all_ends.append(edge_type.ends + [first_node[edge_type.source_type], first_node[edge_type.target_type]])
    edges = numbered.from_arcs(np.concatenate(all_ends), sum(sizes.values()), _attribute_table(edge_types))
    edges.notes += notes
    edges.declares_relations = True
    edges.node_types = NodeTypes(type_names)
    if len(type_names) == 1:
        return edges

    if options.relation is not None and options.relation is not True and options.relation != RELATION:
        raise InputError("the relations of a graph with several node types are its edge types; leave out relation=")
    if options.directed is False or options.bipartite:
        raise InputError(
            "each relation of a graph with several node types runs from one type to another; leave out directed= and "
            "bipartite="
        )
    edges.labels = id_index((name, node) for name, size in sizes.items() for node in range(size))
    end_types = [(edge_type.source_type, edge_type.target_type) for edge_type in edge_types]
    edges.node_types = NodeTypes(
        type_names,
        of_nodes=np.repeat(np.arange(len(type_names)), list(sizes.values())),
        of_relations=np.array([[type_names.index(name) for name in pair] for pair in end_types]),
    )
    return edges


def _without_named_reverses(edge_types: list[EdgeType]) -> tuple[list[EdgeType], list[str]]:
    """Leave out each type such as rev_likes, which would give every hidden link of likes away, and say so."""
    kept = dict(enumerate(edge_types))
    notes = []
    for at, reverse in enumerate(edge_types):
        if not len(reverse.ends) or not REVERSE_NAME.search(reverse.name):
            continue
        for other_at, forward in kept.items():
            if other_at != at and len(forward.ends) == len(reverse.ends) and are_reverses(forward, reverse):
                notes.append(f"left out the edge type {reverse.name!r}, which is the reverse of {forward.name!r}")
                kept[other_at] = with_attributes_of(forward, kept.pop(at))
                break
    return list(kept.values()), notes


def _attribute_table(edge_types: list[EdgeType]) -> pd.DataFrame:
    """The relation and the attributes of every edge. A type without weights has the weight 1."""
    sizes = [len(edge_type.ends) for edge_type in edge_types]
    codes = np.repeat(np.arange(len(edge_types)), sizes)
    columns = {}
    for name in dict.fromkeys(name for edge_type in edge_types for name in edge_type.attributes):
        default = 1.0 if name == "weight" else np.nan
        parts = [edge_type.attributes.get(name, np.full(len(edge_type.ends), default)) for edge_type in edge_types]
        columns[name] = np.concatenate(parts)
    columns[RELATION] = pd.Categorical.from_codes(codes, _relation_names(edge_types))
    return numbered.edge_table(columns, len(codes))


def _relation_names(edge_types: list[EdgeType]) -> list[str]:
    """The names of the edge types. One that stands between several pairs of node types becomes "user:rates:film"."""
    times_used = Counter(edge_type.name for edge_type in edge_types)
    return [":".join(edge_type[:3]) if times_used[edge_type.name] > 1 else edge_type.name for edge_type in edge_types]
