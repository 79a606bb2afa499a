"""The positional encodings as DGL transforms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import WeakSet

from dgl_slr._errors import InputError
from dgl_slr.encodings import edge_lap_pe, edge_resistance, edge_rw_pe, lap_pe
from dgl_slr.encodings.weighted import check_per
from dgl_slr.graph.edges import DGLGraph
from dgl_slr.graph.line import line_graph
from dgl_slr.transforms.line import BaseTransform

# The results of per="link". A second such transform in a chain would encode the line graph's own links.
_line_graphs: WeakSet[DGLGraph] = WeakSet()


class EncodingTransform(BaseTransform):
    """The base of the encoding transforms, which stores what a function returns on a copy of the graph.

    Parameters
    ----------
    function : callable
        The encoding, such as `edge_lap_pe`.
    feat_name : str
        The name to store the encoding under.
    eigval_name : str, optional
        The name to store the eigenvalues under. By default, they are not asked for.
    per : {"edge", "link"}, default "edge"
        With "link", the result is the line graph, whose nodes take over the features of the edges.
    **options
        The function's other arguments.
    """

    _on_nodes = False  # Whether the encoding has a row for each node, and not for each edge.

    def __init__(
        self,
        function: Callable[..., Any],
        feat_name: str,
        eigval_name: str | None = None,
        per: str = "edge",
        **options: Any,
    ) -> None:
        check_per(per, directed=options.get("directed", False))
        self.per = per
        self.function = function
        self.feat_name = feat_name
        self.eigval_name = eigval_name
        self.options = options

    def __call__(self, graph: DGLGraph) -> DGLGraph:
        """Return a copy of `graph` with the encoding. The copy shares its structure and its other features.

        With `per="link"`, return the line graph of that copy.
        """
        if self.per == "link" and graph in _line_graphs:
            raise InputError(
                'this is a line graph already; give per="link" only to the last transform of a chain, '
                "which brings the earlier encodings along"
            )
        features = self._encode(graph)
        result = graph.local_var()
        self._data_of(result).update(features)
        if self.per == "link":
            result = line_graph(result)
            _line_graphs.add(result)
        return result

    def _encode(self, graph: DGLGraph) -> dict[str, Any]:
        """The tensors to store, by name."""
        if self.eigval_name is None:
            return {self.feat_name: self.function(graph, **self.options)}
        encoding, eigval = self.function(graph, return_eigval=True, **self.options)
        return {self.feat_name: encoding, self.eigval_name: eigval}

    def _data_of(self, graph: DGLGraph) -> Any:
        """Where this encoding is stored: `ndata` or `edata`."""
        return graph.ndata if self._on_nodes else graph.edata


class EdgeLapPE(EncodingTransform):
    """Adds the lowest eigenvectors of a Laplacian of the line graph to `edata`, as a tensor [edges, k].

    Call it on a DGLGraph or a batch, to get a copy with the encoding. `dgl_slr.edge_lap_pe` describes the values.

    Parameters
    ----------
    k : int
        The number of eigenvectors.
    kind : {"adjoint", "hyper"}, default "adjoint"
        The Laplacian: the line graph's I - D^-1/2 A D^-1/2, or the dual hypergraph's D - A.
    per : {"edge", "link"}, default "edge"
        With "link", the result is `line_graph` of the encoded graph, whose `ndata` has a row for each link.
    directed : bool, default False
        Whether each edge gets its own row, from the adjoint graph. Otherwise a link's edges share one.
    eweight_name : str, optional
        An edge feature of weights. By default, every weight is 1.
    feat_name : str, default "PE"
        The name to store the eigenvectors under.
    eigval_name : str, optional
        A name to store the eigenvalues [edges, k] under. By default, they are not stored.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
    >>> encoded = slr.transforms.EdgeLapPE(k=2, eigval_name="eigval")(graph)
    >>> encoded.edata["PE"].shape
    torch.Size([6, 2])
    >>> encoded.edata["eigval"][0]
    tensor([1., 2.])
    """

    def __init__(
        self,
        k: int,
        kind: str = "adjoint",
        *,
        per: str = "edge",
        directed: bool = False,
        eweight_name: str | None = None,
        feat_name: str = "PE",
        eigval_name: str | None = None,
    ) -> None:
        super().__init__(
            edge_lap_pe, feat_name, eigval_name, per, k=k, kind=kind, directed=directed, eweight_name=eweight_name
        )


class LapPE(EncodingTransform):
    """Adds the lowest eigenvectors of the graph's normalised Laplacian to `ndata`, as a tensor [nodes, k].

    Call it on a DGLGraph or a batch, to get a copy with the encoding. `dgl_slr.lap_pe` describes the values.

    Parameters
    ----------
    k : int
        The number of eigenvectors.
    eweight_name : str, optional
        An edge feature of weights. By default, every weight is 1.
    feat_name : str, default "PE"
        The name to store the eigenvectors under.
    eigval_name : str, optional
        A name to store the eigenvalues [nodes, k] under. By default, they are not stored.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
    >>> slr.transforms.LapPE(k=2)(graph).ndata["PE"].shape
    torch.Size([4, 2])
    """

    _on_nodes = True

    def __init__(
        self, k: int, *, eweight_name: str | None = None, feat_name: str = "PE", eigval_name: str | None = None
    ) -> None:
        super().__init__(lap_pe, feat_name, eigval_name, k=k, eweight_name=eweight_name)


class EdgeRandomWalkPE(EncodingTransform):
    """Adds the return probabilities of a random walk on the line graph to `edata`, as a tensor [edges, k].

    Call it on a DGLGraph or a batch, to get a copy with the encoding. `dgl_slr.edge_rw_pe` describes the values.

    Parameters
    ----------
    k : int
        The length of the longest walk.
    per : {"edge", "link"}, default "edge"
        With "link", the result is `line_graph` of the encoded graph, whose `ndata` has a row for each link.
    eweight_name : str, optional
        An edge feature of weights. By default, every weight is 1.
    samples : int, optional
        A component of more links than this is estimated from this many random probes. By default, components of up to
        8,192 links are exact, and larger ones take 1,024.
    feat_name : str, default "RW"
        The name to store the probabilities under.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> triangle = slr.as_network([(0, 1), (1, 2), (2, 0)]).graph
    >>> slr.transforms.EdgeRandomWalkPE(k=3)(triangle).edata["RW"][0]
    tensor([0.0000, 0.5000, 0.2500])
    """

    def __init__(
        self,
        k: int,
        *,
        per: str = "edge",
        eweight_name: str | None = None,
        samples: int | None = None,
        feat_name: str = "RW",
    ) -> None:
        super().__init__(edge_rw_pe, feat_name, per=per, k=k, eweight_name=eweight_name, samples=samples)


class EdgeResistance(EncodingTransform):
    """Adds the effective resistance between each edge's ends to `edata`, as a tensor [edges, 1].

    Call it on a DGLGraph or a batch, to get a copy with the encoding. `dgl_slr.edge_resistance` describes the values.

    Parameters
    ----------
    per : {"edge", "link"}, default "edge"
        With "link", the result is `line_graph` of the encoded graph, whose `ndata` has a row for each link.
    eweight_name : str, optional
        An edge feature of weights, which act as conductances. By default, every weight is 1.
    samples : int, optional
        Once the bridges are cut, a component of more nodes than this is estimated from this many random currents. By
        default, components of up to 4,096 nodes are exact, and larger ones take 256.
    feat_name : str, default "resistance"
        The name to store the resistances under.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> triangle = slr.as_network([(0, 1), (1, 2), (2, 0)]).graph
    >>> slr.transforms.EdgeResistance()(triangle).edata["resistance"][0]
    tensor([0.6667])
    """

    def __init__(
        self,
        *,
        per: str = "edge",
        eweight_name: str | None = None,
        samples: int | None = None,
        feat_name: str = "resistance",
    ) -> None:
        super().__init__(edge_resistance, feat_name, per=per, eweight_name=eweight_name, samples=samples)
