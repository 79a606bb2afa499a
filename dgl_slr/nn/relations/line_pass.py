"""One pass of message passing over the line graph of a graph with relations, and the gates that it leaves."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, silu

from dgl_slr.nn.relations.arcs import Arcs
from dgl_slr.nn.relations.backend import backend_for
from dgl_slr.nn.relations.kernels import LANES
from dgl_slr.nn.relations.path_kernels import WIDTH

_LEVEL_SCALE = 0.3  # This brings the levels of sizes and values to about 1.


class Hidden(NamedTuple):
    """What the pass has made of a graph.

    The first of the `WIDTH` gates is 1 at every arc and one over the degree at every node. The first number of a
    path sum is thus the source's degree times the chance of a random walk, which training needs.
    """

    nodes: Tensor  # [nodes, hidden]
    gates: list[Tensor]  # For each length of path, [length, classes, WIDTH].
    gates_from_target: list[Tensor]  # The same, for walking each path backward.
    node_gates: Tensor  # [nodes, WIDTH]


class RelationPass(nn.Module):
    """Message passing between links that carry relations, in O(links).

    A node starts from the labels and sizes of its fans. In each layer, an arc's state is relu(c + A x), from the
    vector c of its class and the state x of the node that it leads to. A node then takes in the mean of its fans'
    mean states, and passes it on to the arcs that arrive there. The arcs' states are never stored.

    Parameters
    ----------
    num_relations, hidden_feats, num_layers, path_length, in_feats
        As in `RelationNet`.
    """

    def __init__(self, num_relations: int, hidden_feats: int, num_layers: int, path_length: int, in_feats: int) -> None:
        super().__init__()
        num_labels = 2 * num_relations
        self.lengths = list(range(1, path_length + 1))
        self.num_gates = sum(self.lengths) * WIDTH
        self.message_feats = LANES * math.ceil(hidden_feats / LANES)
        self.of_fan = nn.Parameter(torch.empty(num_labels, hidden_feats))
        self.of_fan_size = nn.Parameter(torch.empty(num_labels, hidden_feats))
        self.node_in = nn.Linear(2 + in_feats, hidden_feats)
        self.of_label = nn.Parameter(torch.empty(num_labels, hidden_feats))
        self.of_levels = nn.Linear(4, hidden_feats)
        self.class_to_state = nn.ModuleList(nn.Linear(hidden_feats, self.message_feats) for _ in range(num_layers))
        self.node_to_state = nn.ModuleList(nn.Linear(hidden_feats, self.message_feats) for _ in range(num_layers))
        self.updates = nn.ModuleList(
            nn.Linear(hidden_feats + self.message_feats, hidden_feats) for _ in range(num_layers)
        )
        self.label_gates = nn.Parameter(torch.empty(num_labels, self.num_gates))
        self.class_gates = nn.Linear(hidden_feats, self.num_gates)
        self.fan_powers = nn.Parameter(torch.empty(2, self.num_gates))
        self.node_gates = nn.Linear(hidden_feats, WIDTH)
        self.degree_powers = nn.Parameter(torch.empty(WIDTH))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weights that are not in a layer. Each gate starts with its own damping of wide fans and hubs."""
        nn.init.normal_(self.of_fan, std=0.5)
        nn.init.normal_(self.of_fan_size, std=0.2)
        nn.init.normal_(self.of_label, std=0.5)
        nn.init.normal_(self.label_gates)
        nn.init.uniform_(self.fan_powers, -0.4, 0)
        nn.init.uniform_(self.degree_powers, -0.5, 0)

    def forward(self, arcs: Arcs, x: Tensor | None) -> Hidden:
        classes = self.of_label.index_select(0, arcs.class_label)
        classes = silu(classes + self.of_levels(arcs.class_levels * _LEVEL_SCALE))
        num_fans = arcs.fans.start.diff().clamp(min=1)[:, None].float()
        nodes = self._first_states(arcs, num_fans, x)
        for of_class, of_node, update in zip(self.class_to_state, self.node_to_state, self.updates, strict=True):
            sums = backend_for(arcs.device).link_state_sums(arcs.rows, of_class(classes), of_node(nodes))
            nodes = nodes + silu(update(torch.cat([nodes, sums / num_fans], dim=1)))

        gates = list(self._arc_gates(arcs, classes).split(self.lengths))
        from_target = [_walked_backward(gate) for gate in gates]
        if not arcs.has_direction:
            gates = from_target = [(ahead + back) / 2 for ahead, back in zip(gates, from_target, strict=True)]
        return Hidden(nodes, gates, from_target, self._node_gates(arcs, nodes))

    def _first_states(self, arcs: Arcs, num_fans: Tensor, x: Tensor | None) -> Tensor:
        start, label, size = arcs.fans
        fans = embedding_bag(label, self.of_fan, start[:-1], mode="sum")
        fans = fans + embedding_bag(label, self.of_fan_size, start[:-1], mode="sum", per_sample_weights=size.log())
        inputs = [arcs.degree.log1p()[:, None], num_fans.log()]
        if x is not None:
            inputs.append(x)
        return silu(fans * num_fans.rsqrt() + self.node_in(torch.cat(inputs, dim=1)))

    def _arc_gates(self, arcs: Arcs, classes: Tensor) -> Tensor:
        """The gates [positions, classes, WIDTH] for all positions in paths of all lengths."""
        log_sizes = (arcs.class_levels[:, :2] - 1) * math.log(2)
        gates = self.label_gates.index_select(0, arcs.class_label) + self.class_gates(classes)
        gates = gates * (log_sizes @ self.fan_powers).exp()
        gates = gates.view(len(classes), sum(self.lengths), WIDTH).transpose(0, 1).contiguous()
        gates[..., 0] = 1
        return gates

    def _node_gates(self, arcs: Arcs, nodes: Tensor) -> Tensor:
        degree = arcs.degree.clamp(min=1)
        gates = 2 * self.node_gates(nodes).sigmoid() * (degree.log()[:, None] * self.degree_powers).exp()
        gates[:, 0] = 1 / degree
        return gates


def _walked_backward(gates: Tensor) -> Tensor:
    """The last position comes first, and each class takes the gate of its reverse."""
    return gates.unflatten(1, (gates.shape[1] // 2, 2)).flip(0, 2).flatten(1, 2)
