"""The positional encodings as DGL transforms, and a whole data set encoded at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np

from dgl_slr._dgl import import_dgl
from dgl_slr._errors import InputError
from dgl_slr._kernels import blocks
from dgl_slr._progress import progress as with_progress
from dgl_slr.encodings import edge_lap_pe, edge_resistance, edge_rw_pe, lap_pe
from dgl_slr.graph.edges import DGLGraph
from dgl_slr.transforms.line import BaseTransform

_BATCH_EDGES = 50_000


class _Encoding(BaseTransform):
    """Stores what `function` returns on a copy of the graph that shares its structure and features."""

    def __init__(
        self, function: Callable[..., Any], feat_name: str, eigval_name: str | None = None, **options: Any
    ) -> None:
        self.function, self.feat_name, self.eigval_name, self.options = function, feat_name, eigval_name, options

    def __call__(self, graph: DGLGraph) -> DGLGraph:
        if self.eigval_name is None:
            features = {self.feat_name: self.function(graph, **self.options)}
        else:
            both = self.function(graph, return_eigval=True, **self.options)
            features = dict(zip((self.feat_name, self.eigval_name), both, strict=True))
        result = graph.local_var()
        (result.ndata if self.function is lap_pe else result.edata).update(features)
        return result


class EdgeLapPE(_Encoding):
    """Store `edge_lap_pe` in `edata[feat_name]`, and its eigenvalues in `edata[eigval_name]` if that is given."""

    def __init__(
        self,
        k: int,
        kind: str = "adjoint",
        *,
        directed: bool = False,
        eweight_name: str | None = None,
        feat_name: str = "PE",
        eigval_name: str | None = None,
    ) -> None:
        super().__init__(
            edge_lap_pe, feat_name, eigval_name, k=k, kind=kind, directed=directed, eweight_name=eweight_name
        )


class LapPE(_Encoding):
    """Store `lap_pe` in `ndata[feat_name]`, and its eigenvalues in `ndata[eigval_name]` if that is given."""

    def __init__(
        self, k: int, *, eweight_name: str | None = None, feat_name: str = "PE", eigval_name: str | None = None
    ) -> None:
        super().__init__(lap_pe, feat_name, eigval_name, k=k, eweight_name=eweight_name)


class EdgeRandomWalkPE(_Encoding):
    """Store `edge_rw_pe` in `edata[feat_name]`."""

    def __init__(
        self, k: int, *, eweight_name: str | None = None, samples: int | None = None, feat_name: str = "RW"
    ) -> None:
        super().__init__(edge_rw_pe, feat_name, k=k, eweight_name=eweight_name, samples=samples)


class EdgeResistance(_Encoding):
    """Store `edge_resistance` in `edata[feat_name]`."""

    def __init__(
        self, *, eweight_name: str | None = None, samples: int | None = None, feat_name: str = "resistance"
    ) -> None:
        super().__init__(edge_resistance, feat_name, eweight_name=eweight_name, samples=samples)


def encode_dataset(dataset: Iterable[Any], *transforms: _Encoding, progress: bool = True) -> list[Any]:
    """Apply encoding transforms to every graph, many graphs at a time. The data set itself is left alone.

    Parameters
    ----------
    dataset : iterable
        DGLGraphs with the same features, or tuples that start with one, such as (graph, label).
    *transforms : EdgeLapPE, LapPE, EdgeRandomWalkPE or EdgeResistance
    progress : bool

    Returns
    -------
    list
        The same items, with encoded graphs.
    """
    dgl, items = import_dgl(), list(dataset)
    for transform in transforms:
        if not isinstance(transform, _Encoding):
            raise InputError(f"encode_dataset takes this package's encoding transforms, got {transform!r}")
    graphs = [item[0] if isinstance(item, (tuple, list)) and item else item for item in items]
    for index, graph in enumerate(graphs):
        if not isinstance(graph, dgl.DGLGraph):
            raise InputError(f"item {index} must be a DGLGraph or start with one, got {type(graph).__name__}")
    graphs = [graph.local_var() for graph in graphs]
    sizes = np.array([(graph.num_nodes(), graph.num_edges()) for graph in graphs]).reshape(-1, 2)
    weights = sorted({transform.options["eweight_name"] for transform in transforms} - {None})
    for rows in with_progress(blocks(sizes.sum(axis=1) + 1, _BATCH_EDGES), "Encoding", progress):
        batch = dgl.batch(graphs[rows], ndata=None, edata=[name for name in weights if name in graphs[0].edata] or None)
        for transform in transforms:
            encoded, on_nodes = transform(batch), transform.function is lap_pe
            for name in filter(None, (transform.feat_name, transform.eigval_name)):
                parts = (encoded.ndata if on_nodes else encoded.edata)[name].split(sizes[rows, 1 - on_nodes].tolist())
                for graph, part in zip(graphs[rows], parts, strict=True):
                    (graph.ndata if on_nodes else graph.edata)[name] = part.clone()
    return [
        tuple(chain([graph], item[1:])) if isinstance(item, (tuple, list)) else graph
        for graph, item in zip(graphs, items, strict=True)
    ]
