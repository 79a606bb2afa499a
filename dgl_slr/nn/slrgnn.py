"""SLRGNN as published: link prediction as node classification on the line graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dgl_slr._errors import InputError, one_of, whole_number
from dgl_slr.graph.edges import DGLGraph, as_links
from dgl_slr.graph.incidence import Incidence, incidence_of
from dgl_slr.graph.keys import first_edges
from dgl_slr.graph.line import line_edges
from dgl_slr.graph.links import Links
from dgl_slr.graph.memory import require_room
from dgl_slr.graph.network import Network
from dgl_slr.graph.receptive_fields import ReceptiveFields
from dgl_slr.nn.base import Module
from dgl_slr.nn.insertion import Encoded, Encoding, blocks_of_pairs, states_when_inserted
from dgl_slr.nn.line_attention import AttentionEdges, gatv2_layer
from dgl_slr.nn.line_gin import LineGINConv
from dgl_slr.nn.mlp import head, mlp

# The memory of one line-graph edge under GATv2: its indices, and the vectors that a running layer holds for it.
_INDEX_BYTES_PER_EDGE = 64
_VECTORS_PER_EDGE = 3


class SLRGNN(Module):
    r"""The model of "A Simple and Expressive Graph Neural Network Based Method for Structural Link Representation".

    A link starts from :math:`\mathrm{MLP}(x_u) + \mathrm{MLP}(x_v)` (Eq. 7), passes through GIN layers on the
    line graph (Eq. 10), and is classified. A pair to be scored is first inserted as a link. `forward` inserts
    all its pairs together, and `exact` inserts each alone (Eq. 12).

    Parameters
    ----------
    in_feats : int
        The width of the node features.
    hidden_feats : int, default 32
        The width of the link states.
    num_layers : int, default 3
        The number of layers on the line graph. A pair feels a common neighbour of its ends only from the third on.
    conv : {"gin", "gatv2"}, default "gin"
        GIN never builds the line graph. GATv2 is DGL's `GATv2Conv` on the explicit line graph with self-loops,
        or `EdgeGATv2Conv` on the same weights where DGL was built without the device.
    mlp_layers : int, default 2
        The depth of every MLP. Each has batch norm after its first layer.
    num_heads : int, default 2
        GATv2's attention heads, which share `hidden_feats`.
    encoding_feats : int, default 0
        The width of the `encoding` that `forward` and `encode` then take. An MLP adds it to each link's input. The
        classifier gets a hidden layer and reads that input too, since a pair's own is lost in the sums at a hub.
    edge_encoding : callable, optional
        A function from a DGLGraph to a Tensor [edges, edge_feats], such as `lambda g: edge_rw_pe(g, 8)`. An MLP adds
        it to each link's input. It is computed anew with the pairs inserted, so `exact` takes a full pass a pair.
    edge_feats : int, default 0
        The width of `edge_encoding`, if there is one.

    Examples
    --------
    >>> import torch
    >>> import dgl_slr as slr
    >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3), (3, 0)]).graph
    >>> net = slr.nn.SLRGNN(in_feats=3)
    >>> net(graph, torch.randn(4, 3), torch.tensor([[0, 2], [1, 3]])).shape
    torch.Size([2])
    """

    def __init__(
        self,
        in_feats: int,
        hidden_feats: int = 32,
        num_layers: int = 3,
        conv: str = "gin",
        *,
        mlp_layers: int = 2,
        num_heads: int = 2,
        encoding_feats: int = 0,
        edge_encoding: Callable[[DGLGraph], Tensor] | None = None,
        edge_feats: int = 0,
    ) -> None:
        super().__init__()
        one_of("conv", conv, ("gin", "gatv2"))
        self.in_feats = whole_number("in_feats", in_feats)
        self.conv = conv
        self.encoding_feats = whole_number("encoding_feats", encoding_feats, minimum=0)
        self.edge_encoding = edge_encoding
        width = whole_number("hidden_feats", hidden_feats)
        if conv == "gatv2" and width % whole_number("num_heads", num_heads):
            raise InputError(f"hidden_feats must be a multiple of num_heads, got {width} and {num_heads}")

        self.node_mlp = mlp(in_feats, width, mlp_layers)
        if edge_encoding is not None:
            self.edge_mlp = mlp(whole_number("edge_feats", edge_feats), width, mlp_layers)
        self.layers = nn.ModuleList()
        for _ in range(whole_number("num_layers", num_layers)):
            if conv == "gin":
                self.layers.append(LineGINConv(mlp(width, width, mlp_layers), learn_eps=True))
            else:
                self.layers.append(gatv2_layer(width, num_heads))
        self.classifier = nn.Linear(width, 1)
        if encoding_feats:
            # It has no batch norm, whose statistics would depend on how many pairs are inserted.
            self.encoding_mlp = nn.Sequential(nn.Linear(encoding_feats, width), nn.ReLU(), nn.Linear(width, width))
            self.input_classifier = head(2 * width, width)

    def forward(
        self, graph: DGLGraph | Links, feat: Tensor, pairs: Tensor | np.ndarray, encoding: Encoding | None = None
    ) -> Tensor:
        """Insert all pairs and classify them in one pass. A score then depends on the other pairs.

        Parameters
        ----------
        graph : DGLGraph
            It is taken as undirected.
        feat : Tensor [nodes, in_feats]
            The node features.
        pairs : Tensor [n, 2]
            Node numbers. A pair that is a link, or that comes twice, uses the line-graph node that is already there.
        encoding : callable, optional
            With `encoding_feats`, the result of `encodings.extend_to_pairs` for this graph. It tells the graph's links
            from all other pairs, so the links that you train on must be missing from the graph.

        Returns
        -------
        Tensor [n]
            Logits.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
        >>> first, again = SLRGNN(in_feats=3)(graph, torch.randn(4, 3), torch.tensor([[0, 2], [2, 0]]))
        >>> torch.allclose(first, again, atol=1e-6)
        True
        """
        links = self._checked_links(graph, feat, encoding)
        return self._joint_logits(links, self.node_mlp(feat), _checked_pairs(links, pairs), encoding)

    def encode(self, graph: DGLGraph | Links, feat: Tensor, encoding: Encoding | None = None) -> Encoded:
        """Do the part of `exact` that is the same for all pairs.

        Parameters
        ----------
        graph : DGLGraph
            It is taken as undirected.
        feat : Tensor [nodes, in_feats]
            The node features.
        encoding : callable, optional
            As in `forward`.

        Returns
        -------
        Encoded
            Every layer's link states, for any number of calls of `exact`.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
        >>> SLRGNN(in_feats=3).eval().encode(graph, torch.randn(4, 3)).states[-1].shape
        torch.Size([3, 32])
        """
        links = self._checked_links(graph, feat, encoding)
        incidence = incidence_of(links, feat.device)
        nodes = self.node_mlp(feat)
        states = self._link_states(links, nodes, encoding)
        node_sums = [incidence.to_nodes(layer_input) for layer_input in states[:-1]]
        return Encoded(links, nodes, states, node_sums, encoding)

    def exact(self, encoded: Encoded, pairs: Tensor | np.ndarray) -> Tensor:
        """Score pairs as if `forward` were called on each alone. The module must be in `eval()` mode.

        At layer l of L, only the links within min(l, L - l) steps of a pair both feel it and can still reach
        it. Only those are recomputed. An `edge_encoding` feels a pair everywhere, so then each takes a full pass.

        Parameters
        ----------
        encoded : Encoded
            From `encode`.
        pairs : Tensor [n, 2]
            Node numbers.

        Returns
        -------
        Tensor [n]
            Logits.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
        >>> feat = torch.randn(4, 3)
        >>> net = SLRGNN(in_feats=3).eval()
        >>> logits = net.exact(net.encode(graph, feat), torch.tensor([[0, 2], [1, 3]]))
        >>> torch.allclose(logits[:1], net(graph, feat, torch.tensor([[0, 2]])), atol=1e-5)
        True
        """
        if self.training:
            raise InputError("exact scoring needs eval() mode, since batch norm would mix the pairs")
        links = encoded.links
        device = encoded.nodes.device
        pairs = _checked_pairs(links, pairs)
        if self.edge_encoding is not None and len(pairs):
            return torch.cat([self._joint_logits(links, encoded.nodes, pair[None], encoded.encoding) for pair in pairs])

        # A pair that is a link already has its state.
        link_ids = links.find(pairs)
        link_rows = np.flatnonzero(link_ids >= 0)
        logits = [self._link_logits(encoded.states, link_ids[link_rows])]

        new_rows = np.flatnonzero(link_ids < 0)
        new_pairs = pairs[new_rows]
        inputs = encoded.nodes[torch.as_tensor(new_pairs, device=device)].sum(dim=1)
        inputs = self._with_encoding(inputs, new_pairs, encoded.encoding)
        radius = len(self.layers) // 2
        for block in blocks_of_pairs(links, new_pairs, radius, attention=self.conv == "gatv2"):
            fields = ReceptiveFields(links, new_pairs[block], radius)
            states = states_when_inserted(self.layers, encoded, fields, inputs[block])
            logits.append(self._classify(inputs[block], states))

        order_asked = np.argsort(np.concatenate([link_rows, new_rows]))
        return torch.cat(logits)[torch.as_tensor(order_asked, device=device)]

    def require_room(self, links: Links) -> None:
        """Raise `GraphTooLargeError` if GATv2 could not hold the line graph of a graph. GIN always can.

        Parameters
        ----------
        links : Links
            The graph, such as `network.links`.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> star = slr.as_network(np.column_stack([np.zeros(100_000, int), np.arange(1, 100_001)]))
        >>> try:
        ...     SLRGNN(in_feats=3, conv="gatv2").require_room(star.links)
        ... except slr.GraphTooLargeError:
        ...     print("too large")
        too large
        """
        if self.conv != "gatv2":
            return
        num_vectors = _VECTORS_PER_EDGE
        if torch.is_grad_enabled():
            num_vectors += _VECTORS_PER_EDGE * len(self.layers)  # Each layer keeps its own for the backward pass.
        bytes_per_vector = self.classifier.weight.nbytes
        bytes_per_edge = _INDEX_BYTES_PER_EDGE + num_vectors * bytes_per_vector
        advice = 'Use conv="gin", which never builds the line graph.'
        require_room("The line graph for GATv2", links.num_line_edges, bytes_per_edge, advice)

    def _checked_links(self, graph: DGLGraph | Links, feat: Tensor, encoding: Encoding | None) -> Links:
        if (encoding is None) != (self.encoding_feats == 0):
            raise InputError("encoding must be given if, and only if, the module was built with encoding_feats above 0")
        links = as_links(graph)
        if feat.shape != (links.num_nodes, self.in_feats):
            raise InputError(f"feat must have shape [{links.num_nodes}, {self.in_feats}], got {list(feat.shape)}")
        return links

    def _with_encoding(self, inputs: Tensor, pairs: np.ndarray, encoding: Encoding | None) -> Tensor:
        """The `inputs` [n, hidden_feats] of some links or pairs, plus what their encoding adds."""
        if encoding is None:
            return inputs
        rows = encoding(pairs)
        if rows.shape != (len(pairs), self.encoding_feats):
            raise InputError(f"encoding must give {self.encoding_feats} values a pair, got shape {list(rows.shape)}")
        return inputs + self.encoding_mlp(rows.to(inputs))

    def _classify(self, inputs: Tensor, states: Tensor) -> Tensor:
        """The logits [n] from the states [n, hidden_feats] before the first layer and after the last."""
        logits = self.classifier(states).squeeze(1)
        if self.encoding_feats:
            logits = logits + self.input_classifier(torch.cat([inputs, states], dim=1))
        return logits

    def _link_logits(self, states: list[Tensor], link_ids: np.ndarray) -> Tensor:
        rows = torch.as_tensor(link_ids, device=states[0].device)
        return self._classify(states[0].index_select(0, rows), states[-1].index_select(0, rows))

    # A pass over the whole graph. `nodes` is always MLP(x).

    def _joint_logits(self, links: Links, nodes: Tensor, pairs: np.ndarray, encoding: Encoding | None) -> Tensor:
        link_ids = links.find(pairs)
        is_new = link_ids < 0
        new_pairs = pairs[is_new]
        inserted = Links(links.num_nodes, new_pairs[first_edges(new_pairs, links.num_nodes)])
        link_ids[is_new] = len(links) + inserted.find(new_pairs)

        with_pairs = Links(links.num_nodes, np.concatenate([links.ends, inserted.ends]))
        return self._link_logits(self._link_states(with_pairs, nodes, encoding), link_ids)

    def _link_states(self, links: Links, nodes: Tensor, encoding: Encoding | None) -> list[Tensor]:
        """The states [links, hidden_feats] before the first layer and after each."""
        incidence = incidence_of(links, nodes.device)
        inputs = self._with_encoding(incidence.to_links(nodes), links.ends, encoding)
        if self.edge_encoding is not None:
            # The first edges of this DGLGraph are the links, in order.
            rows = self.edge_encoding(Network(links).graph)[: len(links)]
            inputs = inputs + self.edge_mlp(rows.to(nodes))
        states = [inputs]

        if self.conv == "gatv2":
            edges = self._line_graph_with_loops(links, nodes.device)
            for layer in self.layers:
                states.append(edges.attend(layer, senders=states[-1], receivers=states[-1]))
            return states

        for index, layer in enumerate(self.layers):
            if index == 0 and self.edge_encoding is None and encoding is None:
                states.append(_first_gin_layer(layer, incidence, nodes, inputs))
            else:
                states.append(layer(links, states[-1]))
        return states

    def _line_graph_with_loops(self, links: Links, device: torch.device) -> AttentionEdges:
        self.require_room(links)
        source, target = line_edges(links)
        loops = np.arange(len(links))
        source = np.concatenate([source, loops])
        target = np.concatenate([target, loops])
        return AttentionEdges(source, target, num_senders=len(links), num_receivers=len(links), device=device)


def _first_gin_layer(layer: Any, incidence: Incidence, nodes: Tensor, inputs: Tensor) -> Tensor:
    """What the GIN layer gives for the `inputs` Bᵀz, where z is `nodes`, but at less cost.

    The GIN sum of those inputs is Bᵀ(B Bᵀz + (ε - 1) z). The MLP's first linear map commutes with Bᵀ, so it can run on
    the nodes, which are fewer than the links.
    """
    first_linear = layer.apply_func[0]
    rest_of_mlp = layer.apply_func[1:]
    sum_at_nodes = incidence.to_nodes(inputs) + (layer.eps - 1) * nodes
    return rest_of_mlp(incidence.to_links(first_linear(sum_at_nodes)))


def _checked_pairs(links: Links, pairs: Tensor | np.ndarray) -> np.ndarray:
    pairs = links.checked_pairs(pairs)
    loops = pairs[pairs[:, 0] == pairs[:, 1]]
    if len(loops):
        raise InputError(f"pairs hold node {loops[0, 0]} with itself, which cannot be a line-graph node")
    return pairs
