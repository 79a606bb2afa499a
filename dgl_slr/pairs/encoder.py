"""Everything that `nn.SLRNet` reads of one graph: inputs for its nodes and links, and an encoding of any pair."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from dgl_slr._device import large_tensor
from dgl_slr._errors import InputError
from dgl_slr._kernels import blocks, in_threads
from dgl_slr.graph.incidence import Incidence
from dgl_slr.graph.links import Links
from dgl_slr.graph.paths import cut_into_chunks, group_pairs
from dgl_slr.pairs.blocks import BLOCKS, blocks_for
from dgl_slr.pairs.prepared import Pairs, PreparedGraph, device_chunks
from dgl_slr.pairs.settings import EncodingSettings

_LINKS_AT_ONCE = 2**15


class InputNames(NamedTuple):
    """The names of the columns of the inputs, in their order."""

    nodes: tuple[str, ...]
    links: tuple[str, ...]
    pairs: tuple[str, ...]


class GraphInputs:
    """What the line-graph pass starts from, for one graph or a batch.

    Parameters
    ----------
    incidence : Incidence
        The graph's links.
    nodes : Tensor [nodes, node columns]
        The inputs of the nodes.
    links : Tensor [links, link columns], or PairEncoder
        The inputs of the links, or the encoder that works them out once they are needed.
    graph_of_node : Tensor [nodes]
        Which graph of the batch each node is in, ascending.
    num_graphs : int
        The size of the batch.
    """

    def __init__(
        self, incidence: Incidence, nodes: Tensor, links: Tensor | PairEncoder, graph_of_node: Tensor, num_graphs: int
    ) -> None:
        self.incidence = incidence
        self.nodes = nodes
        self._links = links
        self.graph_of_node = graph_of_node
        self.num_graphs = num_graphs

    @property
    def links(self) -> Tensor:
        """The inputs of the links [links, link columns]."""
        if isinstance(self._links, PairEncoder):
            self._links = self._links.link_inputs()
        return self._links

    def links_times(self, weight: Tensor) -> Tensor:
        """`links @ weight.T`. Without gradients, the inputs of a large graph's links are never all in memory."""
        if isinstance(self._links, PairEncoder) and not torch.is_grad_enabled():
            return self._links.link_inputs(weight.detach())
        return self.links.to(weight.dtype) @ weight.T


class PairInputs(NamedTuple):
    """What the readout needs to know of some pairs."""

    ends: Tensor  # [pairs, 2]
    encoding: Tensor  # [pairs, pair columns]
    degree_order: Tensor  # [pairs] 1, -1 or 0 as the first end, the second or neither has the higher degree.
    role_order: Tensor | None  # [pairs] 1, -1 or 0 as the first end, the second or neither is the source.
    owner: Tensor  # [triangles] The pair that closes each triangle, ascending.
    sides: Tensor  # [2, triangles] Its other two links.
    sample_weight: Tensor | None = None  # [pairs, 1] How many triangles each listed one stands for, in a sample.


class PairEncoder:
    """One graph, prepared once so that any pair can be encoded on its own.

    The preparation runs on the host. Pairs are encoded on `device`.

    Parameters
    ----------
    links : Links
        The graph.
    features : ndarray [nodes, d], optional
        Dense node features of a common scale.
    blocks : sequence of str, optional
        Names in `pairs.blocks.BLOCKS`. By default, all that apply to the graph.
    settings : EncodingSettings, optional
        By default, those that suit the graph.
    device : torch.device or str, default "cpu"
        Where the prepared graph is kept.
    batch_sizes : ndarray, optional
        The number of nodes in each graph, if `links` is a batch of graphs.

    Examples
    --------
    >>> path = Links(3, np.array([[0, 1], [1, 2]]))
    >>> PairEncoder(path).columns(torch.tensor([[0, 2]]))["any common neighbour"]
    tensor([1.])
    """

    def __init__(
        self,
        links: Links,
        features: np.ndarray | None = None,
        *,
        blocks: Sequence[str] | None = None,
        settings: EncodingSettings | None = None,
        device: torch.device | str = "cpu",
        batch_sizes: np.ndarray | None = None,
    ) -> None:
        if blocks is None:
            blocks = blocks_for(links.kind, has_features=features is not None)
        self.links = links
        self.device = torch.device(device)
        self.graph = PreparedGraph(links, features, settings=settings, device=device, batch_sizes=batch_sizes)
        self.blocks = {name: BLOCKS[name](self.graph) for name in blocks}
        self._side = None if links.side is None else self.graph.floats(links.side)

    def node_columns(self) -> dict[str, np.ndarray]:
        """The inputs of all nodes, by name."""
        return _merged(block.of_nodes() for block in self.blocks.values())

    def link_columns(self, ends: Tensor) -> dict[str, Tensor]:
        """The inputs of the links with these `ends` [n, 2], by name."""
        links = Pairs(self.graph, ends)
        return _merged(block.of_links(links) for block in self.blocks.values())

    def columns(self, ends: Tensor) -> dict[str, Tensor]:
        """The encoding of the pairs with these `ends` [n, 2], by name."""
        return self._columns(Pairs(self.graph, ends))

    def _columns(self, pairs: Pairs) -> dict[str, Tensor]:
        return _merged(block.of_pairs(pairs) for block in self.blocks.values())

    def graph_inputs(self) -> GraphInputs:
        """The inputs of all nodes and links. They are worked out anew, and not kept."""
        graph = self.graph
        nodes = np.stack(list(self.node_columns().values()), axis=1, dtype=np.float32)
        return GraphInputs(
            Incidence(graph.undirected, self.device),
            nodes=graph.tensor(nodes),
            links=self,
            graph_of_node=graph.tensor(graph.graph_of_node),
            num_graphs=len(graph.batch_sizes),
        )

    @cached_property
    def kept_graph_inputs(self) -> GraphInputs:
        """`graph_inputs`, kept for a caller who passes over the graph again and again."""
        with torch.inference_mode(False):
            inputs = self.graph_inputs()
            return GraphInputs(inputs.incidence, inputs.nodes, inputs.links, inputs.graph_of_node, inputs.num_graphs)

    def link_inputs(self, weight: Tensor | None = None) -> Tensor:
        """The inputs of all links [links, link columns], or their product [links, d] with `weight.T`."""
        links = self.graph.undirected
        # The kernels prepare scratch space for every node, so a large graph needs larger chunks.
        chunk_size = max(_LINKS_AT_ONCE, links.num_nodes // 16)
        chunks = blocks(links.degree, 2 * chunk_size) if len(links) else [slice(0, 0)]

        def rows_of(nodes: slice) -> tuple[Tensor, Tensor]:
            ends, ids = map(self.graph.tensor, _links_led_by(links, nodes))
            rows = torch.stack(list(self.link_columns(ends).values())).T
            return ids, rows if weight is None else rows.to(weight.dtype) @ weight.T

        first_ids, first_rows = rows_of(chunks[0])
        inputs = large_tensor((len(links), first_rows.shape[1]), like=first_rows)
        inputs.index_copy_(0, first_ids, first_rows)
        is_inference = torch.is_inference_mode_enabled()

        def work(first: int, stop: int) -> None:
            with torch.inference_mode(is_inference):  # Each thread has its own mode.
                for nodes in chunks[first + 1 : stop + 1]:
                    inputs.index_copy_(0, *rows_of(nodes))

        in_threads(work, len(chunks) - 1, grain=1 if self.device.type == "cpu" else len(chunks))
        return inputs

    def chunks(self, pairs: Any, size: int = 1) -> tuple[list[Tensor], Tensor | None]:
        """Check a caller's pairs [n, 2], and cut them into chunks on the device whose memory is bounded.

        On the CPU the pairs are also grouped by their first node, and the second result gives the caller's row of
        each. Elsewhere they keep their order, and it is None. `size` is as in `cut_into_chunks`.
        """
        if self.device.type == "cpu":
            grouped, rows = group_pairs(self.links.checked_pairs(pairs), turn=not self.links.directed)
            chunks = [torch.from_numpy(grouped[part]) for part in cut_into_chunks(self.links, grouped, size)]
            return chunks or [torch.from_numpy(grouped)], torch.from_numpy(rows)
        return device_chunks(self._checked_on_device(pairs), self.graph.adjacency.length), None

    def _checked_on_device(self, pairs: Any) -> Tensor:
        is_index = isinstance(pairs, Tensor) and pairs.dtype in (torch.int32, torch.int64)
        if is_index and pairs.dim() == 2 and pairs.shape[1] == 2:
            ends = pairs.to(self.device, torch.int64)
            if not ((ends < 0) | (ends >= self.links.num_nodes)).any():
                return ends
        return self.graph.tensor(self.links.checked_pairs(pairs))

    def __call__(self, ends: Tensor) -> PairInputs:
        """Encode pairs [n, 2] of node numbers. A pair that is a link is encoded as if that link were hidden."""
        pairs = Pairs(self.graph, ends)
        first_degree, second_degree = pairs.degrees.unbind()
        if self.links.directed:
            role_order = torch.ones_like(first_degree)
        elif self._side is not None:
            first_side, second_side = pairs.at_ends(self._side)
            role_order = second_side - first_side
        else:
            role_order = None
        return PairInputs(
            ends=pairs.ends,
            encoding=torch.stack(list(self._columns(pairs).values())).T,
            degree_order=(first_degree - second_degree).sign_(),
            role_order=role_order,
            owner=pairs.triangles.owner,
            sides=pairs.triangles.sides,
        )


def _links_led_by(links: Links, nodes: slice) -> tuple[np.ndarray, np.ndarray]:
    """The ends [n, 2] and ids [n] of the links whose end of higher degree is among `nodes`, grouped by that end."""
    start, neighbor, link = links.csr
    places = slice(start[nodes.start], start[nodes.stop])
    first = np.arange(nodes.start, nodes.stop).repeat(links.degree[nodes])
    second = neighbor[places]
    leads = np.flatnonzero(links.degree[first] + (first < second) > links.degree[second])
    return np.column_stack([first[leads], second[leads]]), link[places][leads].astype(np.int64)


def _merged(parts: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return {name: values for part in parts for name, values in part.items()}


@cache
def input_names(blocks: tuple[str, ...]) -> InputNames:
    """The names of the inputs that these blocks give. They are read off a tiny graph that has every property."""
    unknown = [name for name in blocks if name not in BLOCKS]
    if unknown:
        raise InputError(f"the encoding block {unknown[0]!r} is unknown; this release has {', '.join(BLOCKS)}")
    ends = np.array([[0, 1], [2, 1]])
    side = np.array([False, True, False])
    links = Links(3, ends, directed=True, side=side, weight=np.ones(2), time=np.arange(2.0))
    encoder = PairEncoder(links, np.ones((3, 1)), blocks=blocks)
    pairs = torch.from_numpy(ends)
    return InputNames(tuple(encoder.node_columns()), tuple(encoder.link_columns(pairs)), tuple(encoder.columns(pairs)))
