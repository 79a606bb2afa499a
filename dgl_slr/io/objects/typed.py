"""The graphs of DGL and PyG, whose nodes and edges may have types."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import SIDES
from dgl_slr.graph.network import RELATION
from dgl_slr.io.columns import named_column
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.objects import numbered
from dgl_slr.io.objects.edge_types import REVERSE_NAME, EdgeType, are_reverses, as_relations, with_attributes_of

# Node types that come first in a pair, as in (user, item).
_FIRST_SIDE_NAME = re.compile(r"(user|customer|buyer|client|member|person|author|student|source|src)s?", re.IGNORECASE)
# What the two libraries call the attributes that `weight=True` and `time=True` ask for.
_USUAL_NAMES = {"w": "weight", "edge_weight": "weight", "edge_time": "time"}
_UNNAMED_EDGE_TYPE = "_E"  # That of a homogeneous graph, as DGL calls it.


def from_dgl(graph: Any, options: Options) -> Edges:
    """The edges of a DGLGraph. Several edge types are relations, unless one is just the reverse of the other."""
    if graph.is_block:
        raise InputError("a block is a sample of a graph; pass the graph that it came from")
    edge_types = []
    for triple in graph.canonical_etypes:
        sources, targets = graph.edges(etype=triple, order="eid")
        edge_types.append(_edge_type(triple, sources, targets, graph.edges[triple].data))
    sizes = {node_type: graph.num_nodes(node_type) for node_type in graph.ntypes}
    return _from_edge_types(edge_types, sizes, options, how_to_choose="graph[name]")


def from_pyg(data: Any, options: Options) -> Edges:
    """The edges of PyG's `Data`, or of a `HeteroData`, whose types count as those of a DGLGraph do."""
    if hasattr(data, "edge_types"):
        stores = dict(data.edge_items())
        declared_sizes = {node_type: store.num_nodes or 0 for node_type, store in data.node_items()}
    else:
        stores = {("node", _UNNAMED_EDGE_TYPE, "node"): data}
        declared_sizes = {"node": data.num_nodes or 0}

    sizes = dict(declared_sizes)
    edge_types = []
    for triple, store in stores.items():
        if "edge_index" not in store:
            raise InputError("the PyG graph has no edge_index")
        if store.edge_index.ndim != 2 or len(store.edge_index) != 2:
            raise InputError(f"edge_index must have shape [2, edges], got {list(store.edge_index.shape)}")
        tensors = {name: store[name] for name in store.edge_attrs() if name != "edge_index"}
        if "time" in store and "time" not in store.node_attrs():
            tensors["time"] = store["time"]
        edge_type = _edge_type(triple, store.edge_index[0], store.edge_index[1], tensors)
        edge_types.append(edge_type)
        for node_type, nodes in zip((triple[0], triple[2]), edge_type.ends.T, strict=True):
            if not declared_sizes.get(node_type):  # PyG lets the edges tell how many there are.
                sizes[node_type] = max(sizes.get(node_type, 0), int(nodes.max(initial=-1)) + 1)
    return _from_edge_types(edge_types, sizes, options, how_to_choose="data.edge_type_subgraph([edge_type])")


def _edge_type(triple: tuple[str, str, str], sources: Any, targets: Any, tensors: Mapping[str, Any]) -> EdgeType:
    """Copy an edge type from its tensors, with the attributes that hold one number for each edge."""
    ends = np.stack([sources.cpu().long().numpy(), targets.cpu().long().numpy()], axis=1)
    columns = {}
    for name, tensor in tensors.items():
        if hasattr(tensor, "numel") and tensor.numel() == len(ends):
            usual_name = _USUAL_NAMES.get(name, name)
            columns[name if usual_name in tensors else usual_name] = tensor.detach().cpu().double().numpy().ravel()
    return EdgeType(*triple, ends, columns)


def _from_edge_types(
    edge_types: list[EdgeType], sizes: Mapping[str, int], options: Options, *, how_to_choose: str
) -> Edges:
    if not edge_types:
        raise InputError("the graph has no edge type")
    names = ", ".join(repr(edge_type.name) for edge_type in edge_types)
    has_one_relation = len(edge_types) == 1 or (len(edge_types) == 2 and are_reverses(*edge_types))
    if not has_one_relation or _asks_for_edge_types(edge_types, options):
        return as_relations(edge_types, sizes, options)
    forward = edge_types[0]
    if len(edge_types) == 2:
        forward, reverse = sorted(edge_types, key=_looks_reversed)
        order_matters = options.directed or forward.source_type != forward.target_type
        if order_matters and _looks_reversed(forward) == _looks_reversed(reverse):
            raise InputError(
                f"cannot tell which of the edge types {names} is the reverse of the other, and so which node comes "
                f"first in a pair; choose one with {how_to_choose}"
            )
        forward = with_attributes_of(forward, reverse)

    side_names = (forward.source_type, forward.target_type)
    table = numbered.edge_table(forward.attributes, len(forward.ends))
    if forward.source_type == forward.target_type:
        edges = numbered.from_arcs(forward.ends, sizes[forward.source_type], table)
    else:
        first_ids, second_ids = (pd.RangeIndex(sizes[name]) for name in side_names)
        edges = numbered.from_two_sides(forward.ends, first_ids, second_ids, table)
        if set(side_names).isdisjoint(SIDES):  # Those two words always mean the first and the second side.
            edges.labels.name = side_names  # See `Network.side_names`.
    edges.notes += [f"left out the node type {name!r}, which has no edges" for name in sizes if name not in side_names]
    return edges


def _asks_for_edge_types(edge_types: list[EdgeType], options: Options) -> bool:
    """Whether relations are asked for, and no attribute holds them. Even a single edge type is then a relation."""
    attributes = pd.DataFrame(columns=[name for edge_type in edge_types for name in edge_type.attributes])
    if options.relation is True:
        return named_column(attributes, "relation") is None and edge_types[0].name != _UNNAMED_EDGE_TYPE
    return options.relation == RELATION and RELATION not in attributes


def _looks_reversed(edge_type: EdgeType) -> tuple[bool, bool, bool]:
    """The evidence that an edge type is the reverse of another, strongest first. DGL keeps no order of its types."""
    is_named_so = bool(REVERSE_NAME.search(edge_type.name))
    ends_at_first_side = bool(_FIRST_SIDE_NAME.fullmatch(edge_type.target_type))
    lacks_attributes = not edge_type.attributes
    return is_named_so, ends_at_first_side, lacks_attributes
