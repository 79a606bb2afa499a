"""Training a model that predicts one label for each graph, and drawing its curves."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from benchmarks import common
from benchmarks.graph_batches import Graphs

_WARM_UP_SHARE = 0.03
_SCORING_BATCH_SIZE = 500

Criterion = Callable[[Tensor, Tensor], Tensor]  # From outputs and labels to one number.


class Part(NamedTuple):
    """The training, validation or test graphs."""

    graphs: Graphs
    ids: np.ndarray


def train(
    model: nn.Module,
    optimizers: list[torch.optim.Optimizer],
    parts: dict[str, Part],
    *,
    loss: Criterion,
    metric: Criterion,
    epochs: int,
    batch_size: int,
    seed: int,
    frozen_share: float = 0,
) -> list[common.Row]:
    """Train with a short warm-up and a linear decay. Nothing is selected: the final weights score the test graphs.

    Parameters
    ----------
    model : torch.nn.Module
        Takes a `Batch`.
    optimizers : list of Optimizer
        Each for some of the model's parameters, at its highest learning rate.
    parts : dict
        Has "train" and "test", and may have "val".
    loss, metric : callable
        What is minimised, and what is reported. Both take outputs and labels.
    epochs, batch_size : int
        How often the training graphs are gone through, and how many make a step.
    seed : int
        Seeds the order of the graphs.
    frozen_share : float, default 0
        For this last share of the epochs batch norm keeps its statistics, so that the weights adapt to those that
        scoring will use.

    Returns
    -------
    list of dict
        A row for each epoch. The last also has the test figure, the model's size and the CPU time.
    """
    start = time.process_time()
    rng = np.random.default_rng(seed)
    graphs, training_ids = parts["train"]
    num_steps = epochs * math.ceil(len(training_ids) / batch_size)

    def rate_factor(step: int) -> float:
        warm_up = (step + 1) / (_WARM_UP_SHARE * num_steps)
        decay = 1 - step / num_steps
        return min(warm_up, decay)

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimizer, rate_factor) for optimizer in optimizers]

    rows = []
    for epoch in range(1, epochs + 1):
        model.train()
        if epoch > (1 - frozen_share) * epochs:
            _freeze_batch_norm(model)
        losses = []
        for batch in graphs.batches(rng.permutation(training_ids), batch_size):
            batch_loss = loss(model(batch), batch.labels)
            model.zero_grad()
            batch_loss.backward()
            losses.append(batch_loss.detach())
            for optimizer, schedule in zip(optimizers, schedules, strict=True):
                optimizer.step()
                schedule.step()
        row = {"epoch": epoch, "loss": float(torch.stack(losses).mean())}
        if "val" in parts:
            row["val"] = _score(model, parts["val"], metric)
        rows.append(row)

    rows[-1]["test"] = _score(model, parts["test"], metric)
    rows[-1]["parameters"] = sum(parameter.numel() for parameter in model.parameters())
    rows[-1]["cpu_seconds"] = time.process_time() - start
    return rows


def _freeze_batch_norm(model: nn.Module) -> None:
    for module in model.modules():
        if isinstance(module, nn.BatchNorm1d):
            module.eval()


@torch.no_grad()
def _score(model: nn.Module, part: Part, metric: Criterion) -> float:
    model.eval()
    outputs = []
    labels = []
    for batch in part.graphs.batches(part.ids, _SCORING_BATCH_SIZE):
        outputs.append(model(batch))
        labels.append(batch.labels)
    return float(metric(torch.cat(outputs), torch.cat(labels)))


def plot_curves(results: pd.DataFrame, path: Path) -> None:
    """Draw the training and validation error by epoch, as the mean over the seeds."""
    from matplotlib.figure import Figure

    titles = {"loss": "Training", "val": "Validation"}
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    all_axes = figure.subplots(1, len(titles), sharey=True)
    for axes, (column, title) in zip(all_axes, titles.items(), strict=True):
        curves = results.pivot_table(values=column, index="epoch", columns="encodings", sort=False)
        axes.plot(curves, label=list(curves))
        axes.set(title=title, xlabel="epoch", ylabel="MAE", ylim=(0, 0.7))
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.label_outer()
        axes.grid(alpha=0.3)
    all_axes[-1].legend()
    figure.savefig(path, dpi=90)
