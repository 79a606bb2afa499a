"""The modules that classify a pair by its enclosing subgraph: SEAL, LGLP and NRI.

Saved models name each weight by its attribute here, so those names must stay.
"""

from __future__ import annotations

from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from dgl_slr._errors import whole_number
from dgl_slr.graph.incidence import Incidence
from dgl_slr.graph.subgraphs import NUM_LABELS, Subgraphs
from dgl_slr.nn.base import Module
from dgl_slr.nn.mlp import head
from dgl_slr.nn.single_pass_nets import propagate

_CLASSIFIER_WIDTH = 128


class Layout(NamedTuple):
    """Where each subgraph lies in the one graph that holds a whole batch.

    Attributes
    ----------
    sizes : Tensor [subgraphs, 2]
        The number of nodes and the number of links.
    first_node, first_link : Tensor [subgraphs]
        Where its nodes and its links start.

    Examples
    --------
    >>> Layout.of(torch.tensor([[3, 2], [5, 7]])).pair_nodes.T
    tensor([[0, 1],
            [3, 4]])
    """

    sizes: Tensor
    first_node: Tensor
    first_link: Tensor

    @classmethod
    def of(cls, sizes: Tensor) -> Layout:
        """The layout of subgraphs of these sizes [subgraphs, 2], which stand one after another."""
        starts = sizes.cumsum(dim=0) - sizes
        return cls(sizes, first_node=starts[:, 0].contiguous(), first_link=starts[:, 1])

    @property
    def pair_nodes(self) -> Tensor:
        """The two ends [2, subgraphs] of each pair, which are its subgraph's first two nodes."""
        return torch.stack([self.first_node, self.first_node + 1])


class SubgraphNet(Module):
    """Gives one logit for each subgraph. A subclass writes `read`, which turns a subgraph into one vector.

    Parameters
    ----------
    in_feats : int or None
        The width of the node features, if there are any. A node starts from its label's vector plus its features.
    hidden_feats : int
        The width of the node states.
    read_feats : int
        The width of the vectors that `read` returns.

    Attributes
    ----------
    needs_pair_as_link : bool
        Whether the pair must be inserted as the first link of its subgraph.
    """

    needs_pair_as_link: ClassVar[bool]

    def __init__(self, in_feats: int | None, hidden_feats: int, read_feats: int) -> None:
        super().__init__()
        self.label = nn.Embedding(NUM_LABELS, whole_number("hidden_feats", hidden_feats))
        self.feature = None if in_feats is None else nn.Linear(in_feats, hidden_feats, bias=False)
        self.classifier = head(read_feats, _CLASSIFIER_WIDTH)

    def forward(self, batch: Subgraphs, feat: Tensor | None) -> Tensor:
        """The logits [subgraphs] of a batch. `feat` [nodes, in_feats] has a row for each node of the whole graph."""
        device = self.label.weight.device
        nodes = self.label.weight.index_select(0, torch.as_tensor(batch.labels, device=device))
        if self.feature is not None:
            nodes = nodes + self.feature(feat).index_select(0, torch.as_tensor(batch.nodes, device=device))
        layout = Layout.of(torch.as_tensor(batch.sizes, device=device))
        return self.classifier(self.read(Incidence(batch.links, device), nodes, layout))

    def read(self, graph: Incidence, nodes: Tensor, layout: Layout) -> Tensor:
        """A vector [subgraphs, read_feats] for each subgraph of `graph`, from its nodes' first states `nodes`."""
        raise NotImplementedError


def _linear_layers(width: int, num_layers: int) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(width, width) for _ in range(whole_number("num_layers", num_layers)))


def _log_scaled(counts: Tensor, like: Tensor) -> Tensor:
    """Counts as inputs of order one, with the dtype of `like`."""
    return counts.to(like).log1p() / 2


class SEALNet(SubgraphNet):
    """GCN layers, each read at the pair's two nodes and as a mean over the subgraph.

    The authors' sort pooling breaks ties by node number, which no score here may depend on.

    Parameters
    ----------
    in_feats : int or None
        The width of the node features, if there are any.
    hidden_feats : int
        The width of the node states.
    num_layers : int
        The number of GCN layers.

    Examples
    --------
    >>> import numpy as np
    >>> import dgl_slr as slr
    >>> from dgl_slr.graph.subgraphs import Extractor
    >>> extract = Extractor(slr.as_network([(0, 1), (1, 2)]).links, hops=1, max_per_hop=10, insert=False)
    >>> SEALNet(in_feats=None, hidden_feats=8, num_layers=2)(extract(np.array([[0, 2]])), feat=None).shape
    torch.Size([1])
    """

    needs_pair_as_link = False

    def __init__(self, in_feats: int | None, hidden_feats: int, num_layers: int) -> None:
        # Each layer gives three vectors. The other four values are the subgraph's two sizes and the ends' degrees.
        super().__init__(in_feats, hidden_feats, read_feats=3 * hidden_feats * num_layers + 4)
        self.layers = _linear_layers(hidden_feats, num_layers)

    def read(self, graph: Incidence, nodes: Tensor, layout: Layout) -> Tensor:
        pair_nodes = layout.pair_nodes
        all_nodes = torch.arange(len(nodes), device=nodes.device)
        end_degrees = graph.degree[pair_nodes].sort(dim=0).values.T  # Sorted, so that the ends' order does not count.
        parts = [_log_scaled(layout.sizes, like=nodes), _log_scaled(end_degrees, like=nodes)]
        for layer in self.layers:
            nodes = layer(propagate(graph, nodes)).relu_()
            u, v = nodes[pair_nodes]
            parts += [u * v, u + v]
            parts.append(embedding_bag(all_nodes, nodes, offsets=layout.first_node, mode="mean"))
        return torch.cat(parts, dim=1)


class LGLPNet(SubgraphNet):
    """GCN layers on the subgraph's line graph, each read at the pair's own link (Cai et al., 2021).

    The line graph is never built: its products go through the incidence matrix.

    Parameters
    ----------
    in_feats : int or None
        The width of the node features, if there are any.
    hidden_feats : int
        The width of the link states.
    num_layers : int
        The number of GCN layers.

    Examples
    --------
    >>> import numpy as np
    >>> import dgl_slr as slr
    >>> from dgl_slr.graph.subgraphs import Extractor
    >>> extract = Extractor(slr.as_network([(0, 1), (1, 2)]).links, hops=1, max_per_hop=10, insert=True)
    >>> LGLPNet(in_feats=None, hidden_feats=8, num_layers=2)(extract(np.array([[0, 2]])), feat=None).shape
    torch.Size([1])
    """

    needs_pair_as_link = True

    def __init__(self, in_feats: int | None, hidden_feats: int, num_layers: int) -> None:
        # Each layer gives one vector. The other value is the pair's degree in the line graph.
        super().__init__(in_feats, hidden_feats, read_feats=hidden_feats * num_layers + 1)
        self.layers = _linear_layers(hidden_feats, num_layers)

    def read(self, graph: Incidence, nodes: Tensor, layout: Layout) -> Tensor:
        pair_link = layout.first_link
        # The link (u, v) has deg(u) + deg(v) - 2 neighbours in the line graph, and GCN adds a self-loop.
        line_degree = graph.degree[graph.ends].sum(dim=1, keepdim=True) - 1
        scale = line_degree.to(nodes).rsqrt()

        def propagate_on_line_graph(states: Tensor) -> Tensor:
            return graph.line_sum(states * scale, own=states.new_ones(1)).mul_(scale)

        links = graph.to_links(nodes).relu_()
        parts = [-scale[pair_link].log()]
        *earlier_layers, last_layer = self.layers
        for layer in earlier_layers:
            links = layer(propagate_on_line_graph(links)).relu_()
            parts.append(links[pair_link])
        # No layer follows the last, so it is computed only where it is read.
        parts.append(last_layer(propagate_on_line_graph(links)[pair_link]).relu_())
        return torch.cat(parts, dim=1)


class NRINet(SubgraphNet):
    """The encoder of Kipf et al. (2018): MLPs from nodes to links and back, each round read at the pair's two nodes.

    Parameters
    ----------
    in_feats : int or None
        The width of the node features, if there are any.
    hidden_feats : int
        The width of the node and link states.
    num_layers : int
        The number of rounds from nodes to links and back.

    Examples
    --------
    >>> import numpy as np
    >>> import dgl_slr as slr
    >>> from dgl_slr.graph.subgraphs import Extractor
    >>> extract = Extractor(slr.as_network([(0, 1), (1, 2)]).links, hops=1, max_per_hop=10, insert=True)
    >>> NRINet(in_feats=None, hidden_feats=8, num_layers=2)(extract(np.array([[0, 2]])), feat=None).shape
    torch.Size([1])
    """

    needs_pair_as_link = True

    def __init__(self, in_feats: int | None, hidden_feats: int, num_layers: int) -> None:
        super().__init__(in_feats, hidden_feats, read_feats=2 * hidden_feats * num_layers)
        self.to_link = _linear_layers(hidden_feats, num_layers)
        self.to_node = _linear_layers(hidden_feats, num_layers)

    def read(self, graph: Incidence, nodes: Tensor, layout: Layout) -> Tensor:
        pair_nodes = layout.pair_nodes
        scale = graph.degree[:, None].clamp(min=1).to(nodes).rsqrt()
        parts = []
        for to_link, to_node in zip(self.to_link, self.to_node, strict=True):
            links = graph.to_links(to_link(nodes)).relu_()
            messages = graph.to_nodes(links).mul_(scale)
            nodes = nodes + to_node(messages).relu_()
            u, v = nodes[pair_nodes].asinh()  # The states can grow with each round. This keeps their product in range.
            parts += [u * v, u + v]
        return torch.cat(parts, dim=1)
