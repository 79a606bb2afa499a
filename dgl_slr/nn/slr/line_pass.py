"""One pass of message passing over the line graph, and the summary of the graph that it leaves."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, linear, silu

from dgl_slr.graph.incidence import Incidence
from dgl_slr.nn.slr.standardize import Standardize
from dgl_slr.pairs.encoder import GraphInputs

SUMMARY_FEATS = 96
_LINKS_AT_ONCE = {"cpu": 2**13}  # Without gradients, links are updated in place in chunks that fit the cache.
_LINKS_AT_ONCE_ELSEWHERE = 2**21


class Hidden(NamedTuple):
    """What the pass has made of the nodes and of the whole graph, or of each graph of a batch."""

    nodes: Tensor  # [nodes, hidden]
    summary: Tensor  # [graphs, SUMMARY_FEATS]


class _Pooling:
    """Means over each graph of a batch."""

    def __init__(self, graph: GraphInputs, degree: Tensor) -> None:
        self._graph = graph
        self._num_nodes = self._sums(torch.ones_like(degree)).clamp(min=1)
        self._num_link_ends = self._sums(degree).clamp(min=1)

    def _sums(self, values: Tensor) -> Tensor:
        if self._graph.num_graphs == 1:
            return values.sum(dim=0, keepdim=True)
        sums = values.new_zeros(self._graph.num_graphs, values.shape[1])
        return sums.index_add_(0, self._graph.graph_of_node, values)

    def over_nodes(self, values: Tensor) -> Tensor:
        """From [nodes, d] to each graph's mean [graphs, d]."""
        return self._sums(values) / self._num_nodes

    def over_links(self, sums_at_nodes: Tensor) -> Tensor:
        """From each node's sum over its links [nodes, d] to each graph's mean over its links [graphs, d]."""
        return self._sums(sums_at_nodes) / self._num_link_ends

    def to_nodes(self, values: Tensor) -> Tensor:
        """From [graphs, d] to rows that can be added to [nodes, d]."""
        return values if self._graph.num_graphs == 1 else values.index_select(0, self._graph.graph_of_node)


class LinePass(nn.Module):
    """Message passing between links, in O(links).

    A link starts from its own inputs and those of its ends. With m(u) the mean state of the links at node u, and
    g the graph's mean state, a layer changes the state h of the link (u, v) to

        h + relu(A h + B (m(u) + m(v)) + C g).

    Parameters
    ----------
    node_feats, link_feats : int
        The numbers of input columns.
    hidden_feats : int
        The width of the states.
    num_layers : int
        The rounds of message passing.
    in_feats : int
        The width of the caller's own inputs for the nodes, or 0 if there are none.
    """

    def __init__(self, node_feats: int, link_feats: int, hidden_feats: int, num_layers: int, in_feats: int = 0) -> None:
        super().__init__()
        self.standardize_nodes = Standardize(node_feats)
        self.standardize_links = Standardize(link_feats)
        self.node_in = nn.Sequential(
            nn.Linear(node_feats, hidden_feats), nn.SiLU(), nn.Linear(hidden_feats, hidden_feats)
        )
        self.link_in = nn.Linear(link_feats, hidden_feats, bias=False)
        self.own = nn.ModuleList(nn.Linear(hidden_feats, hidden_feats, bias=False) for _ in range(num_layers))
        self.around = nn.ModuleList(nn.Linear(hidden_feats, hidden_feats) for _ in range(num_layers))
        # The graph's mean state is taken over links and over nodes, before each layer and after the last.
        self.overall = nn.ModuleList(
            nn.Linear(2 * hidden_feats, hidden_feats, bias=False) for _ in range(num_layers + 1)
        )
        self.node_out = nn.Linear(2 * hidden_feats, hidden_feats)
        self.summary_of_inputs = nn.Linear(node_feats, SUMMARY_FEATS)
        self.summary_of_nodes = nn.Linear(hidden_feats, SUMMARY_FEATS, bias=False)
        self.summary_of_links = nn.Linear(2 * hidden_feats * (num_layers + 1), SUMMARY_FEATS, bias=False)
        self.summary_out = nn.Sequential(nn.SiLU(), nn.Linear(SUMMARY_FEATS, SUMMARY_FEATS), nn.SiLU())
        self.given_in = nn.Linear(in_feats, hidden_feats, bias=False) if in_feats else None

    def forward(self, graph: GraphInputs, x: Tensor | None = None) -> tuple[Hidden, Tensor]:
        """The second result is the links' states [links, hidden]. `x` [nodes, in_feats] holds the caller's inputs."""
        incidence = graph.incidence
        degree = incidence.degree[:, None].to(self.link_in.weight.dtype)
        share = 1 / degree.clamp(min=1)
        pooling = _Pooling(graph, degree)
        graph_means = []

        def look_around(links: Tensor) -> Tensor:
            """The mean state of each node's links. The graph's means are noted on the way."""
            sums = incidence.to_nodes(links)
            over_links = pooling.over_links(sums)
            means = sums * share if sums.requires_grad else sums.mul_(share)
            graph_means.append(torch.cat([over_links, pooling.over_nodes(means)], dim=1))
            return means

        def messages_of(layer: int, links: Tensor) -> Tensor:
            messages = self.around[layer](look_around(links))
            return messages.add_(pooling.to_nodes(self.overall[layer](graph_means[-1])))

        nodes, summary = self._read_nodes(graph, x, pooling)
        weight, shift = self.standardize_links.folded_into(self.link_in.weight)
        links = graph.links_times(weight)
        links = _update_links(incidence, nodes + shift / 2, links, weight=None)
        for layer, own in enumerate(self.own):
            links = _update_links(incidence, messages_of(layer, links), links, own.get_parameter("weight"))

        of_own, of_links = self.node_out.weight.chunk(2, dim=1)
        nodes = linear(nodes, of_own, self.node_out.bias)
        nodes.addmm_(look_around(links), of_links.T)
        nodes = silu(nodes.add_(pooling.to_nodes(self.overall[-1](graph_means[-1]))), inplace=True)
        summary = summary + self.summary_of_nodes(pooling.over_nodes(nodes))
        summary = summary + self.summary_of_links(torch.cat(graph_means, dim=1))
        return Hidden(nodes, self.summary_out(summary)), links

    def _read_nodes(self, graph: GraphInputs, x: Tensor | None, pooling: _Pooling) -> tuple[Tensor, Tensor]:
        """The first states of the nodes [nodes, hidden], and what their inputs add to the summary."""
        inputs = self.standardize_nodes(graph.nodes)
        nodes = self.node_in(inputs)
        if self.given_in is not None and x is not None:
            nodes = nodes + self.given_in(x.to(nodes.dtype))
        return nodes, self.summary_of_inputs(pooling.over_nodes(inputs))


def _update_links(incidence: Incidence, messages: Tensor, links: Tensor, weight: Tensor | None) -> Tensor:
    """With m = messages[u] + messages[v], the state h of each link (u, v) becomes h + relu(m + weight @ h).

    Without a weight it becomes relu(m + h). Without gradients, `links` is overwritten.
    """

    def updated(states: Tensor, from_ends: Tensor) -> Tensor:
        if weight is None:
            return from_ends.add_(states).relu_()
        return states + from_ends.addmm_(states, weight.T).relu_()

    if torch.is_grad_enabled():
        return updated(links, incidence.to_links(messages))
    size = _LINKS_AT_ONCE.get(links.device.type, _LINKS_AT_ONCE_ELSEWHERE)
    for first in range(0, len(links), size):
        rows = slice(first, first + size)
        links[rows] = updated(links[rows], embedding_bag(incidence.ends[rows], messages, mode="sum"))
    return links
