"""The networks that classify a pair by its enclosing subgraph: SEAL, LGLP and NRI."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from dgl_slr._errors import whole_number
from dgl_slr.graph.incidence import Incidence
from dgl_slr.graph.subgraphs import NUM_LABELS, Subgraphs
from dgl_slr.nn.mlp import head
from dgl_slr.nn.single_pass_nets import propagate


class SubgraphNet(nn.Module):
    """Gives one logit for each subgraph. A node starts from its label, plus its features if there are any."""

    def __init__(self, in_feats: int | None, hidden_feats: int, read_feats: int) -> None:
        super().__init__()
        self.label = nn.Embedding(NUM_LABELS, whole_number("hidden_feats", hidden_feats))
        self.feature = None if in_feats is None else nn.Linear(in_feats, hidden_feats, bias=False)
        self.classifier = head(read_feats, 128)

    def forward(self, batch: Subgraphs, feat: Tensor | None) -> Tensor:
        device = self.label.weight.device
        nodes = self.label.weight.index_select(0, torch.as_tensor(batch.labels, device=device))
        if self.feature is not None:
            nodes = nodes + self.feature(feat).index_select(0, torch.as_tensor(batch.nodes, device=device))
        sizes = torch.as_tensor(batch.sizes, device=device)
        return self.classifier(self.read(Incidence(batch.links, device), nodes, sizes, sizes.cumsum(0) - sizes))

    def read(self, graph: Incidence, nodes: Tensor, sizes: Tensor, firsts: Tensor) -> Tensor:
        """[subgraphs, read_feats], given each subgraph's numbers of nodes and links, and its first of each."""
        raise NotImplementedError


def _linears(width: int, num_layers: int) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(width, width) for _ in range(whole_number("num_layers", num_layers)))


class SEALNet(SubgraphNet):
    """GCN layers, each read at the pair's two nodes and as a mean over the subgraph.

    This is the readout of Zhang et al. (2021). The sort pooling of 2018 breaks ties by node number.
    """

    def __init__(self, in_feats: int | None, hidden_feats: int, num_layers: int) -> None:
        super().__init__(in_feats, hidden_feats, 3 * hidden_feats * num_layers + 4)
        self.layers = _linears(hidden_feats, num_layers)

    def read(self, graph: Incidence, nodes: Tensor, sizes: Tensor, firsts: Tensor) -> Tensor:
        first = firsts[:, 0].contiguous()
        everything, ends = torch.arange(len(nodes), device=nodes.device), torch.stack([first, first + 1])
        parts = [sizes.to(nodes).log1p() / 2, graph.degree[ends].sort(dim=0).values.T.to(nodes).log1p() / 2]
        for layer in self.layers:
            nodes = layer(propagate(graph, nodes)).relu_()
            u, v = nodes[ends]
            parts += [u * v, u + v, embedding_bag(everything, nodes, first, mode="mean")]
        return torch.cat(parts, dim=1)


class LGLPNet(SubgraphNet):
    """GCN layers on the subgraph's line graph, read at the pair's own node (Cai et al., 2021).

    The line graph is never built: its products go through the incidence matrix.
    """

    def __init__(self, in_feats: int | None, hidden_feats: int, num_layers: int) -> None:
        super().__init__(in_feats, hidden_feats, hidden_feats * num_layers + 1)
        self.layers = _linears(hidden_feats, num_layers)

    def read(self, graph: Incidence, nodes: Tensor, sizes: Tensor, firsts: Tensor) -> Tensor:
        scale, own = (graph.degree[graph.ends].sum(dim=1, keepdim=True) - 1).to(nodes).rsqrt(), firsts[:, 1]
        links, parts = graph.to_links(nodes).relu_(), [-scale[own].log()]
        for layer in self.layers:
            heard = graph.line_sum(links * scale, nodes.new_ones(1)).mul_(scale)
            links = layer(heard[own] if layer is self.layers[-1] else heard).relu_()
            parts.append(links if layer is self.layers[-1] else links[own])
        return torch.cat(parts, dim=1)


class NRINet(SubgraphNet):
    """The encoder of Kipf et al. (2018): MLPs from nodes to links and back, read at the pair's own link."""

    def __init__(self, in_feats: int | None, hidden_feats: int, num_layers: int) -> None:
        super().__init__(in_feats, hidden_feats, 2 * hidden_feats * num_layers)
        self.to_link, self.to_node = _linears(hidden_feats, num_layers), _linears(hidden_feats, num_layers)

    def read(self, graph: Incidence, nodes: Tensor, sizes: Tensor, firsts: Tensor) -> Tensor:
        scale, parts = graph.degree[:, None].clamp(min=1).to(nodes).rsqrt(), []
        ends = torch.stack([firsts[:, 0], firsts[:, 0] + 1])
        for to_link, to_node in zip(self.to_link, self.to_node, strict=True):
            links = graph.to_links(to_link(nodes)).relu_()
            nodes = nodes + to_node(graph.to_nodes(links).mul_(scale)).relu_()
            u, v = nodes[ends].asinh()
            parts += [u * v, u + v]
        return torch.cat(parts, dim=1)
