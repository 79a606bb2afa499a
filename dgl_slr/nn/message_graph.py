"""The edges along which a layer sends messages, and the features at their two ends, by DGL's conventions."""

from __future__ import annotations

from typing import NamedTuple

from torch import Tensor

from dgl_slr._device import send
from dgl_slr._errors import InputError
from dgl_slr.graph.edges import DGLGraph

NodeFeatures = Tensor | tuple[Tensor, Tensor]  # One tensor, or those of the source and of the destination nodes.


class MessageGraph(NamedTuple):
    """A graph, a block or a relation between two node types, as tensors on the device of its features.

    Attributes
    ----------
    source, target : Tensor [edges] of int64
        Each edge's row in `senders`, and its row in `receivers`.
    senders : Tensor [source nodes, *]
        The features of the source nodes.
    receivers : Tensor [destination nodes, *]
        The features of the destination nodes.
    has_one_node_type : bool
        Whether destination node i is source node i. In a block, further source nodes follow those.
    """

    source: Tensor
    target: Tensor
    senders: Tensor
    receivers: Tensor
    has_one_node_type: bool


def message_graph(graph: DGLGraph, feat: NodeFeatures, edge_feat: Tensor | None) -> MessageGraph:
    """Check that the features fit the graph, and bring its edges to their device.

    Parameters
    ----------
    graph : DGLGraph
        A graph or a block with one type of edge.
    feat : Tensor or pair of Tensors
        The features of the source nodes and of the destination nodes. Within one node type, the first will do for both.
    edge_feat : Tensor [edges, *] or None
        The edge features.

    Returns
    -------
    MessageGraph

    Examples
    --------
    >>> import dgl
    >>> import torch
    >>> block = dgl.create_block(([1, 2], [0, 0]))
    >>> message_graph(block, torch.tensor([5, 6, 7]), edge_feat=None).receivers
    tensor([5])
    """
    if len(graph.canonical_etypes) != 1:
        raise InputError(
            f"the layer takes one type of edge, got {graph.etypes}; pass graph[type], or use dgl.nn.HeteroGraphConv"
        )
    source_type, _, destination_type = graph.canonical_etypes[0]
    has_one_node_type = source_type == destination_type
    num_senders = graph.num_src_nodes(source_type)
    num_receivers = graph.num_dst_nodes(destination_type)

    if isinstance(feat, (tuple, list)):
        senders, receivers = feat
    elif has_one_node_type:
        senders = feat
        receivers = feat[:num_receivers] if graph.is_block else feat
    else:
        raise InputError(
            f"the edges lead from {source_type!r} to {destination_type!r} nodes, so feat must be a pair of tensors: "
            "the features of the source nodes and of the destination nodes"
        )

    _require_rows("feat", senders, num_senders, "source nodes")
    _require_rows("feat", receivers, num_receivers, "destination nodes")
    if edge_feat is not None:
        _require_rows("edge_feat", edge_feat, graph.num_edges(), "edges")
    source, target = (send(nodes, senders.device).long() for nodes in graph.edges())
    return MessageGraph(source, target, senders, receivers, has_one_node_type)


def _require_rows(name: str, values: Tensor, count: int, items: str) -> None:
    if len(values) != count:
        raise InputError(f"{name} needs a row for each of the {count:,} {items}, got {len(values):,}")
