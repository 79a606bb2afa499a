"""DGL's GATv2 layer on edges of the line graph, on any torch device."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dgl_slr._dgl import dgl_runs_on, import_dgl
from dgl_slr.nn.edge_convs import EdgeGATv2Conv


def gatv2_layer(width: int, num_heads: int) -> nn.Module:
    """A layer from `width` values to as many, with a residual connection and a ReLU."""
    return import_dgl().nn.GATv2Conv(
        width, width // num_heads, num_heads, residual=True, activation=torch.relu, allow_zero_in_degree=True
    )


class AttentionEdges:
    """The line-graph edges that a GATv2 layer attends over, as a DGLGraph where DGL can hold one on the device."""

    def __init__(
        self, source: np.ndarray, target: np.ndarray, *, num_senders: int, num_receivers: int, device: torch.device
    ) -> None:
        self.source = torch.as_tensor(source, dtype=torch.int64, device=device)
        self.target = torch.as_tensor(target, dtype=torch.int64, device=device)
        self.graph = None
        if dgl_runs_on(device):
            self.graph = import_dgl().heterograph(
                {("sender", "edge", "receiver"): (self.source, self.target)},
                num_nodes_dict={"sender": num_senders, "receiver": num_receivers},
            )

    def attend(self, layer: Any, *, senders: Tensor, receivers: Tensor) -> Tensor:
        """The layer's output for each receiver, with its heads side by side."""
        if self.graph is not None:
            return layer(self.graph, (senders, receivers)).flatten(1)
        messages, _ = EdgeGATv2Conv.sharing(layer).attend(self.source, self.target, senders, receivers)
        return (messages.flatten(1) + receivers).relu()  # The residual and the activation, as in `gatv2_layer`.
