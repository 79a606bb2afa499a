"""Training the whole network on batches of views. Pre-training and training from nothing share it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from dgl_slr import _ranks as ranks
from dgl_slr.methods.neural import FUSED, update
from dgl_slr.methods.slr.batches import Batch
from dgl_slr.methods.slr.targets import pair_losses
from dgl_slr.nn.slr.net import SLRNet

_USUAL_VIEWS = 20  # A fixed divisor lets a view count the same in a batch of few views as in one of many.


def batch_logits(net: SLRNet, batch: Batch) -> Tensor:
    """The logit of each pair of a batch."""
    graph, pairs = batch.inputs([standardize.mean for standardize in net._standardizers()])
    return net.readout(net._states(graph), pairs)


def fit_standardizers(net: SLRNet, batches: Sequence[Batch]) -> None:
    """Set the means and spreads of all inputs from a sample of the batches."""
    inputs = [(batch.node_inputs, batch.link_inputs, batch.encoding) for batch in batches]
    for standardize, tables in zip(net._standardizers(), zip(*inputs, strict=True), strict=True):
        standardize.fit(tables)


class _BatchLoss(nn.Module):
    """A module, so that several ranks can average its gradients."""

    def __init__(self, net: SLRNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, batch: Batch) -> Tensor:
        losses = pair_losses(batch_logits(self.net, batch), batch.labels, batch.offsets)
        return (losses * batch.view_weight[batch.view_of_pair]).sum() / _USUAL_VIEWS


class Trainer:
    """AdamW on all of a network's weights. With several ranks, each gives its own batch to every step.

    Parameters
    ----------
    net : SLRNet
        It is changed in place.
    peak_rate : float
        The highest learning rate.
    weight_decay : float
        As in AdamW.
    """

    def __init__(self, net: SLRNet, peak_rate: float, weight_decay: float) -> None:
        self._net = net
        self._peak_rate = peak_rate
        self._loss = ranks.replicated(_BatchLoss(net))
        self._optimizer = torch.optim.AdamW(net.parameters(), betas=(0.9, 0.98), weight_decay=weight_decay, fused=FUSED)

    def step(self, batch: Batch, done: float) -> Tensor:
        """Learn from one batch, when the share `done` of training has passed. Returns its loss."""
        loss = self._loss(batch)
        loss.backward()
        update(self._optimizer, self._peak_rate, done)
        return loss.detach()

    def state_dict(self) -> dict[str, Any]:
        """All that a resumed run needs."""
        return {"net": self._net.state_dict(), "optimizer": self._optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._net.load_state_dict(state["net"])
        self._optimizer.load_state_dict(state["optimizer"])
