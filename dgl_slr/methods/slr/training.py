"""Training a whole network on batches. Pre-training, training from nothing and training on relations share it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dgl_slr import _ranks as ranks
from dgl_slr.methods.neural import FUSED, update
from dgl_slr.methods.slr.batches import Batch
from dgl_slr.methods.slr.targets import pair_losses
from dgl_slr.nn.slr.net import SLRNet
from dgl_slr.predictors.checkpoint import Checkpoint

_USUAL_VIEWS = 20  # A fixed divisor lets a view count the same in a batch of few views as in one of many.
_OVERFIT = 1.02  # Validation is noisy, so an earlier checkpoint must be better than the last by this factor.

HistoryRow = tuple[int, float, float]  # A step, and the training and validation losses after it.


def batch_logits(net: SLRNet, batch: Batch) -> Tensor:
    """The logit of each pair of a batch."""
    graph, pairs = batch.inputs([standardize.mean for standardize in net._standardizers()])
    return net.readout(net._states(graph), pairs)


def fit_standardizers(net: SLRNet, batches: Sequence[Batch]) -> None:
    """Set the means and spreads of all inputs from a sample of the batches."""
    inputs = [(batch.node_inputs, batch.link_inputs, batch.encoding) for batch in batches]
    for standardize, tables in zip(net._standardizers(), zip(*inputs, strict=True), strict=True):
        standardize.fit(tables)


def choose_checkpoint(validation_losses: Sequence[float]) -> int:
    """The number of the last checkpoint, or of the best one if the last has clearly overfitted."""
    best = int(np.argmin(validation_losses))
    has_overfitted = validation_losses[-1] > _OVERFIT * validation_losses[best]
    return best if has_overfitted else len(validation_losses) - 1


def adamw(net: nn.Module, weight_decay: float) -> torch.optim.Optimizer:
    """The optimiser for training a whole network on one graph."""
    return torch.optim.AdamW(net.parameters(), betas=(0.9, 0.98), weight_decay=weight_decay, fused=FUSED)


class BatchLoss(nn.Module):
    """The loss of an `SLRNet` on a `Batch`."""

    def __init__(self, net: SLRNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, batch: Batch) -> Tensor:
        losses = pair_losses(batch_logits(self.net, batch), batch.labels, batch.offsets)
        return (losses * batch.view_weight[batch.view_of_pair]).sum() / _USUAL_VIEWS


class Trainer:
    """Updates all of a network's weights. With several ranks, each gives its own batch to every step.

    Parameters
    ----------
    loss : torch.nn.Module
        From a batch to its loss. It holds the network, which is changed in place.
    optimizer : torch.optim.Optimizer
        Over the network's weights.
    peak_rate : float
        The highest learning rate.
    """

    def __init__(self, loss: nn.Module, optimizer: torch.optim.Optimizer, peak_rate: float) -> None:
        self._module = loss
        self._peak_rate = peak_rate
        self._loss = ranks.replicated(loss)
        self._optimizer = optimizer

    def step(self, batch: Any, done: float) -> Tensor:
        """Learn from one batch, when the share `done` of training has passed. Returns its loss."""
        loss = self._loss(batch)
        loss.backward()
        update(self._optimizer, self._peak_rate, done)
        return loss.detach()

    def state_dict(self) -> dict[str, Any]:
        """All that a resumed run needs."""
        return {"net": self._module.state_dict(), "optimizer": self._optimizer.state_dict()}

    def resume(self, checkpoint: Checkpoint, name: str) -> dict[str, Any] | None:
        """Go on from the `state_dict` that the first rank saved under `name`, and return all that was saved with it."""
        saved = ranks.gather(checkpoint.load(name, torch.device("cpu")) if ranks.rank() == 0 else None)[0]
        if saved is not None:
            self._module.load_state_dict(saved["net"])
            self._optimizer.load_state_dict(saved["optimizer"])
        return saved
