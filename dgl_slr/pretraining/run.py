"""The pre-training loop."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import DataLoader

from dgl_slr._progress import progress
from dgl_slr.methods.slr.batches import Batch
from dgl_slr.methods.slr.training import BatchLoss, Trainer, fit_standardizers
from dgl_slr.nn.slr.net import SLRNet
from dgl_slr.predictors.checkpoint import Checkpoint
from dgl_slr.pretraining.soap import Soap
from dgl_slr.pretraining.stream import BatchStream

_CHECKPOINT_STEPS = 2000


class Recipe(NamedTuple):
    """All that decides the weights, beside the corpus. The defaults gave the shipped ones.

    Encoding a batch takes several times as long as a step. So batches are kept for a while, and each step draws one
    of those that are kept.
    """

    hidden_feats: int = 32
    num_layers: int = 2
    steps: int = 16_000
    batch_links: int = 25_000  # A batch takes views until it has this many links.
    steps_per_batch: int = 10  # After this many steps, a new batch joins.
    kept_batches: int = 300
    first_batches: int = 30  # This many are there from the start.
    peak_rate: float = 0.004
    weight_decay: float = 0.05
    seed: int = 0
    held_out: tuple[str, ...] = ()  # Families of the corpus that are not trained on.

    def batches_by(self, step: int) -> int:
        """How many batches have joined by this step."""
        return self.first_batches + step // self.steps_per_batch


def pretrain(net: SLRNet, stream: BatchStream, recipe: Recipe, checkpoint: Checkpoint, workers: int) -> list[float]:
    """Train `net` on its device, going on from the checkpoint if there is one.

    `workers` processes encode the batches, or none with 0. Returns the mean loss of every 2,000 steps.
    """
    device = net._device
    trainer = Trainer(BatchLoss(net), Soap(net.parameters(), recipe.weight_decay), recipe.peak_rate)
    saved: dict[str, Any] = trainer.resume(checkpoint, "training") or {"steps": 0, "losses": []}
    mean_losses = saved["losses"]
    if saved["steps"] == recipe.steps:
        return mean_losses

    num_joined = max(recipe.batches_by(saved["steps"]) - recipe.kept_batches, 0)
    new_batches = _batches(stream, range(num_joined, recipe.batches_by(recipe.steps - 1)), workers, device)
    kept: deque[Batch] = deque(maxlen=recipe.kept_batches)
    losses = []
    for step in progress(range(saved["steps"], recipe.steps), "Pre-training"):
        while num_joined < recipe.batches_by(step):
            kept.append(next(new_batches))
            num_joined += 1
        if step == 0:
            fit_standardizers(net, kept)
        batch = kept[np.random.default_rng([recipe.seed, step]).integers(len(kept))]
        losses.append(trainer.step(batch, done=(step + 0.5) / recipe.steps))
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == recipe.steps:
            mean_losses.append(float(torch.stack(losses).mean()))
            losses.clear()
            checkpoint.save("training", (trainer.state_dict() | {"steps": step + 1, "losses": mean_losses}).copy)
    return mean_losses


def _batches(stream: BatchStream, numbers: range, workers: int, device: torch.device) -> Iterator[Batch]:
    loader: DataLoader = DataLoader(stream, batch_size=None, sampler=numbers, num_workers=workers)
    for batch in loader:
        # A copy frees the shared memory in which a worker has passed the batch.
        yield Batch(*(tensor.to(device, copy=True) for tensor in batch))
