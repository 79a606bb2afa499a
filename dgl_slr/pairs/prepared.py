"""What all blocks of the encoding share: one graph on a device, and some of its pairs."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from dgl_slr.graph.links import Links
from dgl_slr.graph.paths import PAIR_COST
from dgl_slr.pairs import primitives
from dgl_slr.pairs.primitives.rows import SparseRows
from dgl_slr.pairs.settings import EncodingSettings

T = TypeVar("T")

_DEVICE_CHUNK_COST = 2**24  # In the units of `cut_into_chunks`. It takes a few gigabytes at most.


class PreparedGraph:
    """One graph, as arrays on the host for the work that is done once, and as tensors for the work on pairs.

    Parameters
    ----------
    links : Links
        The graph, with any sides, directions, weights and times.
    features : ndarray [nodes, d], optional
        Dense node features of a common scale.
    settings : EncodingSettings, optional
        How finely to encode it. By default, as suits the graph, or for a batch as suits a small, sparse graph.
    device : torch.device or str, default "cpu"
        Where the tensors go.
    batch_sizes : ndarray, optional
        The number of nodes in each graph, if `links` is a batch of graphs.

    Attributes
    ----------
    undirected : Links
        The graph without directions. A link's id is always its id here.
    graph_of_node : ndarray [nodes]
        Which graph of the batch each node is in.
    adjacency : SparseRows
        Each node's neighbours in `undirected`, sorted.
    link_at : Tensor [2 links]
        The link at each place of `adjacency`.
    degree : Tensor [nodes] of float32
        The number of each node's neighbours.
    inverse_root : Tensor [nodes] of float32
        One over the root of each node's degree, or 1 for a node without links.
    """

    def __init__(
        self,
        links: Links,
        features: np.ndarray | None = None,
        *,
        settings: EncodingSettings | None = None,
        device: torch.device | str = "cpu",
        batch_sizes: np.ndarray | None = None,
    ) -> None:
        self.links = links
        self.undirected = links.undirected
        self.features = features
        if settings is None:
            # How a graph of a batch is encoded must not depend on the others.
            settings = EncodingSettings.for_graph(links) if batch_sizes is None else EncodingSettings()
        self.settings = settings
        self.device = torch.device(device)
        self.batch_sizes = np.array([links.num_nodes]) if batch_sizes is None else batch_sizes
        self.graph_of_node = np.arange(len(self.batch_sizes)).repeat(self.batch_sizes)

        start, neighbor, link = self.undirected.csr
        self.adjacency = self.sparse_rows(start, neighbor, is_sorted=True)
        self.link_at = self.tensor(link)
        self.degree = self.floats(links.degree)
        self.inverse_root = self.degree.clamp(min=1).rsqrt()

    @property
    def backend(self) -> ModuleType:
        """The primitives for the graph's device."""
        return primitives.backend_for(self.device)

    def tensor(self, array: np.ndarray) -> Tensor:
        """An array on the device. On the CPU the two share their memory."""
        return torch.as_tensor(np.ascontiguousarray(array), device=self.device)

    def floats(self, array: np.ndarray) -> Tensor:
        """An array on the device, as float32."""
        return self.tensor(array.astype(np.float32, copy=False))

    def pairs(self, ends: np.ndarray | Tensor) -> Pairs:
        """Pairs [n, 2] of valid node numbers, on the device."""
        return Pairs(self, ends if isinstance(ends, Tensor) else self.tensor(ends.astype(np.int64, copy=False)))

    def sparse_rows(self, start: np.ndarray, column: np.ndarray, is_sorted: bool = False) -> SparseRows:
        """CSR arrays on the device. Their columns are nodes."""
        return SparseRows(self.tensor(start), self.tensor(column.view(np.int32)), self.links.num_nodes, is_sorted)


def device_chunks(ends: Tensor, degree: Tensor) -> list[Tensor]:
    """Cut pairs [n, 2] on a device into runs whose memory is bounded. `degree` [nodes] holds integers."""
    costs = degree[ends].amin(dim=1) + PAIR_COST
    num_cuts = int(costs.sum()) // _DEVICE_CHUNK_COST
    if not num_cuts:
        return [ends]
    limits = torch.arange(1, num_cuts + 1, device=ends.device) * _DEVICE_CHUNK_COST
    return list(ends.tensor_split(torch.searchsorted(costs.cumsum(0), limits).tolist()))


class Triangles(NamedTuple):
    """The common neighbours w of some pairs (u, v), pair after pair."""

    owner: Tensor  # [triangles] The pair that closes each.
    middle: Tensor  # [triangles] The node w.
    sides: Tensor  # [2, triangles] The links (u, w) and (w, v).


class _kept(Generic[T]):
    """`functools.cached_property` without its lock, for which all threads wait in turn before Python 3.12."""

    def __init__(self, method: Callable[[Any], T]) -> None:
        self._method = method
        self.__doc__ = method.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = self._method(instance)
        setattr(instance, self._method.__name__, value)
        return value


class Pairs:
    """Some pairs of one graph, with what several blocks ask about them. Each answer is worked out on first use.

    Parameters
    ----------
    graph : PreparedGraph
        The graph that the pairs belong to.
    ends : Tensor [pairs, 2] of int64
        Node numbers, on the graph's device.
    """

    def __init__(self, graph: PreparedGraph, ends: Tensor) -> None:
        self.graph = graph
        self.ends = ends.contiguous()

    def __len__(self) -> int:
        return self.ends.shape[0]

    def at_ends(self, values: Tensor) -> Tensor:
        """From values [nodes] or [k, nodes] to those of each pair's two ends, shape [2, pairs] or [k, 2, pairs]."""
        return self.graph.backend.at_ends(values, self.ends)

    def total(self, values: Tensor) -> Tensor:
        """From values [triangles] to their sum for each pair."""
        return values.new_zeros(len(self)).scatter_add_(0, self.triangles.owner, values)

    def over_common_neighbors(self, values: Tensor) -> Tensor:
        """From values [nodes] to their sum over each pair's common neighbours."""
        return self.total(values.index_select(0, self.triangles.middle))

    @_kept
    def _own_place(self) -> Tensor:
        return self.graph.backend.find(self.graph.adjacency, self.ends)

    @_kept
    def _has_link(self) -> Tensor:
        return self._own_place >= 0

    @_kept
    def is_link(self) -> Tensor:
        """1 for a pair that is linked in either direction, and 0 for any other, as float32 [pairs]."""
        return self._has_link.float()

    @_kept
    def linked_rows(self) -> Tensor:
        """The rows of the pairs that are linked."""
        return self._has_link.nonzero()[:, 0]

    @_kept
    def own_links(self) -> Tensor:
        """The link of each pair in `linked_rows`."""
        return self.graph.link_at[self._own_place[self.linked_rows]].long()

    def of_own_link(self, values: Tensor) -> Tensor:
        """From values [links] to that of each pair's own link, or 0 for a pair that has none."""
        return values.new_zeros(len(self)).index_copy_(0, self.linked_rows, values[self.own_links])

    @_kept
    def degrees(self) -> Tensor:
        """The degrees of the two ends without the pair's own link, shape [2, pairs]."""
        return self.at_ends(self.graph.degree) - self.is_link

    @_kept
    def lower_degree(self) -> Tensor:
        """The smaller of the two `degrees`."""
        return self.degrees.amin(dim=0)

    @_kept
    def triangles(self) -> Triangles:
        """The triangles that the pairs close."""
        graph = self.graph
        shared = graph.backend.intersect(graph.adjacency, graph.adjacency, self.ends)
        middle = graph.adjacency.column.index_select(0, shared.left)
        sides = graph.link_at.index_select(0, torch.cat([shared.left, shared.right]))
        return Triangles(shared.owner, middle, sides.view(2, len(middle)))

    @_kept
    def num_common(self) -> Tensor:
        """The number of each pair's common neighbours, as float32."""
        return self.total(self.graph.degree.new_ones(len(self.triangles.owner)))

    @_kept
    def three_steps(self) -> Tensor:
        """The number of 3-step paths, and their sums by the root degrees and the degrees inside. Shape [3, pairs]."""
        return self.graph.backend.three_step_sums(self.graph.adjacency, self.graph.inverse_root, self.ends)
