"""Scoring a pair as a new node of the line graph, which reads its surroundings and writes nothing."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, silu

from dgl_slr.nn.slr.line_pass import SUMMARY_FEATS, Hidden
from dgl_slr.nn.slr.standardize import Standardize
from dgl_slr.pairs.encoder import GraphInputs, PairInputs

PRODUCT_FEATS = 16  # The width of the products of a pair's two ends, and of a triangle's two sides.


class States(NamedTuple):
    """What the pairs read of a graph. Whatever is linear in a pair's ends has been worked out for each node."""

    summands: Tensor  # [nodes, 2 or 3, 2 hidden] A node's part in the sum of two ends, and in each difference.
    factors: Tensor  # [nodes, 16] Multiplied for the two ends.
    sides: Tensor  # [links, 16] Multiplied for the two sides of a triangle.
    modulation: Tensor  # [graphs, modulation] What each graph's summary does to the head.
    graph_of_node: Tensor  # [nodes]

    def orders(self, pairs: PairInputs) -> list[Tensor]:
        """The sign [pairs] of each difference that the summands hold."""
        if self.summands.shape[1] == 2:
            return [pairs.degree_order]
        role_order = torch.zeros_like(pairs.degree_order) if pairs.role_order is None else pairs.role_order
        return [pairs.degree_order, role_order]


class Head(nn.Module):
    """Two hidden layers, from what a pair has read and its encoding to its logit.

    The graph's summary scales and shifts both layers and changes the output's weights, so that one set of weights
    serves graphs of all sorts.
    """

    def __init__(self, pair_feats: int, hidden_feats: int) -> None:
        super().__init__()
        self.standardize = Standardize(pair_feats)
        self.encoding = nn.Linear(pair_feats, 2 * hidden_feats)
        self.hidden = nn.Linear(2 * hidden_feats, hidden_feats)
        self.out = nn.Linear(hidden_feats, 1)
        self.direct = nn.Linear(pair_feats, 1, bias=False)
        self.modulation_sizes = [2 * hidden_feats, 2 * hidden_feats, hidden_feats, hidden_feats, hidden_feats, 1]

    def forward(self, read: Tensor, encoding: Tensor, modulation: Tensor) -> Tensor:
        """`read` [pairs, 2 hidden] is overwritten. `modulation` has a row for each pair, or one for all."""
        *_, out_change, bias = modulation.split(self.modulation_sizes, dim=1)
        encoding = self.standardize(encoding)
        second = self.last_layer(read, encoding, modulation)
        out_weight = self.out.weight + out_change
        logits = second @ out_weight[0] if len(modulation) == 1 else (second * out_weight).sum(dim=1)
        return (logits + (self.out.bias + bias[:, 0])).addmv_(encoding, self.direct.weight[0])

    def last_layer(self, read: Tensor, standardized: Tensor, modulation: Tensor) -> Tensor:
        """The second hidden layer [pairs, hidden]. The arguments are those of `forward`, but after `standardize`."""
        first_scale, first_shift, second_scale, second_shift, _, _ = modulation.split(self.modulation_sizes, dim=1)
        first_scale = 1 + first_scale
        first = read.addmm_(standardized, self.encoding.weight.T).mul_(first_scale)
        first = silu(first.add_(first_shift + first_scale * self.encoding.bias), inplace=True)
        return silu(self.hidden(first).mul_(1 + second_scale).add_(second_shift), inplace=True)


class Readout(nn.Module):
    """A pair reads its two ends, the triangles that it closes, and its own encoding.

    It reads the sum of its ends, and their difference in two orders: by degree, and by role if there are roles.
    `end_inputs` and `end_states` hold the weights of these three, one above the other.
    """

    def __init__(self, node_feats: int, pair_feats: int, hidden_feats: int) -> None:
        super().__init__()
        self.end_inputs = nn.Linear(node_feats, 3 * 2 * hidden_feats, bias=False)
        self.end_states = nn.Linear(hidden_feats, 3 * 2 * hidden_feats, bias=False)
        self.factor = nn.Linear(hidden_feats, PRODUCT_FEATS)
        self.side = nn.Linear(hidden_feats, PRODUCT_FEATS)
        self.products = nn.Linear(2 * PRODUCT_FEATS, 2 * hidden_feats, bias=False)
        self.head = Head(pair_feats, hidden_feats)
        self.modulate = nn.Linear(SUMMARY_FEATS, sum(self.head.modulation_sizes))

    def states(
        self, hidden: Hidden, sides: Tensor, graph: GraphInputs, standardize: Standardize, has_roles: bool
    ) -> States:
        """The work that depends on the graph alone.

        `sides` is what `side` makes of the links' states, and `standardize` is that of the nodes' inputs.
        """
        width = self.products.out_features
        rows = slice((3 if has_roles else 2) * width)
        weight, bias = standardize.folded_into(self.end_inputs.weight[rows])
        summands = linear(graph.nodes.to(weight.dtype), weight, bias)
        summands.addmm_(hidden.nodes, self.end_states.weight[rows].T)
        return States(
            summands=summands.unflatten(1, (-1, width)),
            factors=self.factor(hidden.nodes),
            sides=sides,
            modulation=self.modulate(hidden.summary),
            graph_of_node=graph.graph_of_node,
        )

    def read(self, states: States, pairs: PairInputs) -> Tensor:
        """What each pair reads of the graph, shape [pairs, 2 hidden]."""
        u, v = pairs.ends.T.contiguous()
        of_first = states.summands.index_select(0, u).unbind(1)
        of_second = states.summands.index_select(0, v).unbind(1)
        read = of_first[0] + of_second[0]
        for part, order in enumerate(states.orders(pairs), start=1):
            read.addcmul_(of_first[part] - of_second[part], order[:, None])

        ends = states.factors.index_select(0, u) * states.factors.index_select(0, v)
        first_side, second_side = (states.sides.index_select(0, links) for links in pairs.sides)
        triangles = torch.zeros_like(ends).index_add_(0, pairs.owner, first_side * second_side)
        if pairs.sample_weight is not None:
            triangles = triangles * pairs.sample_weight
        # This grows like a square root, so that a pair with a thousand triangles stays in range.
        triangles = triangles * (1 + triangles.abs()).rsqrt()
        return read.addmm_(torch.cat([ends, triangles], dim=1), self.products.weight.T)

    def forward(self, states: States, pairs: PairInputs) -> Tensor:
        """The logits [pairs]."""
        return self.head(self.read(states, pairs), pairs.encoding, _modulation_of(states, pairs))

    def embed(self, states: States, pairs: PairInputs) -> Tensor:
        """The head's last hidden layer [pairs, hidden]."""
        standardized = self.head.standardize(pairs.encoding)
        return self.head.last_layer(self.read(states, pairs), standardized, _modulation_of(states, pairs))

    @staticmethod
    def end_columns(first: Tensor, second: Tensor, degree_order: Tensor, role_order: Tensor) -> Tensor:
        """The sum and the two differences of the ends' inputs [pairs, d], side by side as [pairs, 3 d]."""
        difference = first - second
        return torch.cat([first + second, difference * degree_order[:, None], difference * role_order[:, None]], dim=1)

    @torch.no_grad()
    def change_end_weights(self, change: Tensor) -> None:
        """Make every pair read `end_columns @ change.T` more."""
        self.end_inputs.weight += torch.cat(change.chunk(3, dim=1))


def _modulation_of(states: States, pairs: PairInputs) -> Tensor:
    """A row for each pair, or one for all."""
    if len(states.modulation) == 1:
        return states.modulation
    # A pair that spans two graphs of a batch takes the earlier one's summary, whichever end comes first.
    return states.modulation.index_select(0, states.graph_of_node[pairs.ends.amin(dim=1)])
