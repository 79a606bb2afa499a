"""Encoding a whole data set of small graphs, many graphs at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dgl_slr import _progress
from dgl_slr._dgl import import_dgl
from dgl_slr._errors import InputError
from dgl_slr._kernels import blocks
from dgl_slr.graph.edges import DGLGraph
from dgl_slr.graph.line import line_graph
from dgl_slr.transforms.encodings import EncodingTransform

_BATCH_SIZE = 50_000  # This many nodes and edges make a batch. It spreads the cost of a call, and bounds the memory.


def encode_dataset(dataset: Iterable[Any], *transforms: EncodingTransform, progress: bool = True) -> list[Any]:
    """Apply encoding transforms to every graph of a data set.

    The result is that of transforming each graph alone, but many graphs are batched into each call. The data set itself
    is left alone.

    Parameters
    ----------
    dataset : iterable
        DGLGraphs with the same features, or tuples that start with one, such as (graph, label).
    *transforms : EdgeLapPE, LapPE, EdgeRandomWalkPE or EdgeResistance
        The encodings to add. If any has `per="link"`, each graph is replaced by its line graph, whose nodes hold all
        the edge encodings.
    progress : bool, default True
        Whether to show a progress bar if the work takes long.

    Returns
    -------
    list
        The same items, with encoded copies in place of their graphs.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import dgl
    >>> dataset = [(dgl.graph(([0, 1], [1, 2])), "path"), (dgl.graph(([0, 1, 2], [1, 2, 0])), "ring")]
    >>> for graph, label in slr.transforms.encode_dataset(dataset, slr.transforms.EdgeResistance()):
    ...     print(label, graph.edata["resistance"].flatten())
    path tensor([1., 1.])
    ring tensor([0.6667, 0.6667, 0.6667])
    """
    items = list(dataset)
    for transform in transforms:
        if not isinstance(transform, EncodingTransform):
            raise InputError(f"encode_dataset takes this package's encoding transforms, got {transform!r}")
    per_link = any(transform.per == "link" for transform in transforms)
    if per_link and any(transform._on_nodes for transform in transforms):
        raise InputError('per="link" gives line graphs, which have no place for an encoding of the nodes')
    graphs = [_graph_of(item, position).local_var() for position, item in enumerate(items)]

    num_nodes = np.array([graph.num_nodes() for graph in graphs])
    num_edges = np.array([graph.num_edges() for graph in graphs])
    sizes = num_nodes + num_edges + 1  # An empty graph has a cost too.
    for batch in _progress.progress(blocks(sizes, _BATCH_SIZE), "Encoding", show=progress):
        _encode_in_place(graphs[batch], num_nodes[batch], num_edges[batch], transforms)
    if per_link:
        graphs = [line_graph(graph) for graph in graphs]

    encoded_items = []
    for graph, item in zip(graphs, items, strict=True):
        encoded_items.append((graph, *item[1:]) if isinstance(item, (tuple, list)) else graph)
    return encoded_items


def _graph_of(item: Any, position: int) -> DGLGraph:
    """The graph that an item of a data set is, or starts with."""
    graph = item
    if isinstance(item, (tuple, list)) and len(item) > 0:
        graph = item[0]
    if not isinstance(graph, import_dgl().DGLGraph):
        raise InputError(f"item {position} must be a DGLGraph or start with one, got {type(graph).__name__}")
    return graph


def _encode_in_place(
    graphs: list[DGLGraph], num_nodes: np.ndarray, num_edges: np.ndarray, transforms: Sequence[EncodingTransform]
) -> None:
    """Encode graphs of these sizes as one batch, and store each graph's rows on it."""
    # Only the weights are worth copying into the batch. If they are missing, the encoding says so.
    weight_names = {transform.options["eweight_name"] for transform in transforms} - {None}
    present_names = sorted(name for name in weight_names if name in graphs[0].edata)
    batch = import_dgl().batch(graphs, ndata=None, edata=present_names or None)

    for transform in transforms:
        rows_per_graph = num_nodes if transform._on_nodes else num_edges
        for name, values in transform._encode(batch).items():
            for graph, rows in zip(graphs, values.split(rows_per_graph.tolist()), strict=True):
                # A view would keep the whole batch alive, and save all of it with each graph.
                transform._data_of(graph)[name] = rows.clone()
