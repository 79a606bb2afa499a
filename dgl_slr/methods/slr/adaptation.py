"""Adapting the head of an `SLRNet` to one graph.

The line-graph pass stays as it is, and runs once on each view. What each pair reads of it is stored, so a step
of the adaptation costs the same on any graph.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dgl_slr._progress import progress
from dgl_slr.methods.neural import FUSED, is_checkpoint, update
from dgl_slr.methods.slr.schedule import Schedule
from dgl_slr.methods.slr.targets import encode_targets, pair_losses
from dgl_slr.methods.slr.training import HistoryRow, choose_checkpoint
from dgl_slr.methods.slr.views import ViewPlan
from dgl_slr.nn.slr.net import SLRNet
from dgl_slr.pairs.encoder import PairEncoder

_PAIRS_PER_STEP = 1024
_MOST_VALIDATION_PAIRS = 40_000


class Rows(NamedTuple):
    """The targets of one view, with all that the head reads of them."""

    read: Tensor  # [pairs, 2 hidden] What each pair has read of the pass.
    end_inputs: Tensor  # [pairs, 2, node columns]
    orders: Tensor  # [pairs, 2] `degree_order` and `role_order`.
    encoding: Tensor  # [pairs, pair columns]
    labels: Tensor  # [pairs]
    offsets: Tensor  # [pairs]
    is_validation: Tensor  # [pairs]
    modulation: Tensor  # [1, modulation] What the view's summary does to the head.

    def to(self, device: torch.device) -> Rows:
        return Rows(*(tensor.to(device) for tensor in self))


@torch.no_grad()
def read_view(
    net: SLRNet,
    encoder: PairEncoder,
    plan: ViewPlan,
    is_new: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> Rows:
    """Pass over one encoded view, and read it for the plan's hidden links and for drawn pairs that pass `is_new`."""
    graph = encoder.graph_inputs()
    states = net._states(graph)
    chunks = []
    for inputs, labels, offsets, hidden_row in encode_targets(encoder, plan.hidden, is_new, rng):
        # Negatives are divided in the same proportion as the links, which keeps their offsets true in both parts.
        is_validation = rng.random(len(labels)) < plan.is_validation.mean()
        is_validation[hidden_row >= 0] = plan.is_validation[hidden_row[hidden_row >= 0]]
        role_order = torch.zeros_like(labels) if inputs.role_order is None else inputs.role_order
        chunk = Rows(
            read=net.readout.read(states, inputs),
            end_inputs=graph.nodes[inputs.ends],
            orders=torch.stack([inputs.degree_order.float(), role_order], dim=1),
            encoding=inputs.encoding,
            labels=labels,
            offsets=offsets,
            is_validation=encoder.graph.tensor(is_validation),
            modulation=states.modulation,
        )
        chunks.append(chunk)
    modulation = states.modulation
    del graph, states  # Joining holds the rows twice, so a large graph's states make room first.
    joined = Rows(*(torch.cat(column) for column in zip(*chunks, strict=True)))
    return joined._replace(modulation=modulation)


class _Table(NamedTuple):
    """The rows of all views, in the form that a step needs."""

    read: Tensor
    ends: Tensor
    encoding: Tensor
    view: Tensor
    labels: Tensor
    offsets: Tensor

    def select(self, rows: Tensor) -> _Table:
        return _Table(*(column.index_select(0, rows) for column in self))


class _AdaptedHead(nn.Module):
    """A copy of the head, and a change to the weights with which the readout reads the inputs of a pair's ends."""

    def __init__(self, net: SLRNet, modulations: Tensor, num_end_columns: int) -> None:
        super().__init__()
        self.head = copy.deepcopy(net.readout.head).requires_grad_(True)
        self.end_change = nn.Parameter(modulations.new_zeros(self.head.encoding.out_features, num_end_columns))
        self._modulations = modulations

    def forward(self, table: _Table) -> Tensor:
        """The loss for one hidden link and its share of the negatives."""
        read = torch.addmm(table.read, table.ends, self.end_change.T)
        logits = self.head(read, table.encoding, self._modulations.index_select(0, table.view))
        return pair_losses(logits, table.labels, table.offsets).mean()


def adapt(
    net: SLRNet, views: Sequence[Rows], schedule: Schedule, rng: np.random.Generator, *, keep_always: bool, show: bool
) -> tuple[list[HistoryRow], bool]:
    """Train the head on the views, and change `net` only if that lowers the loss of the validation pairs.

    Parameters
    ----------
    net : SLRNet
        The network that read the views.
    views : sequence of Rows
        From `read_view`.
    schedule : Schedule
        At least one step.
    rng : numpy.random.Generator
        Draws each step's pairs.
    keep_always : bool
        Change `net` whatever the validation pairs say, because it has learned nothing yet.
    show : bool
        Show progress.

    Returns
    -------
    history : list of (int, float, float)
        The step, the training loss and the validation loss at the start and at about ten checkpoints.
    is_kept : bool
        Whether `net` was changed.
    """
    table = _table(net, views)
    is_validation = torch.cat([view.is_validation for view in views])
    training_rows = (~is_validation).nonzero()[:, 0]
    validation = table.select(_at_most(is_validation.nonzero()[:, 0], _MOST_VALIDATION_PAIRS))
    adapted = _AdaptedHead(net, torch.cat([view.modulation for view in views]), table.ends.shape[1])
    weights = list(adapted.parameters())
    starts = [weight.detach().clone() for weight in weights]
    optimizer = torch.optim.Adam(weights, fused=FUSED)

    @torch.no_grad()
    def loss_of(part: _Table) -> float:
        return float(adapted(part))  # NaN if there are no pairs.

    history = [(0, loss_of(table.select(_at_most(training_rows, _MOST_VALIDATION_PAIRS))), loss_of(validation))]
    checkpoints = [copy.deepcopy(adapted.state_dict())]
    losses = []
    for step in progress(range(schedule.steps), "Adapting", show):
        drawn = torch.as_tensor(rng.integers(len(training_rows), size=_PAIRS_PER_STEP), device=training_rows.device)
        loss = adapted(table.select(training_rows[drawn]))
        loss.backward()
        update(optimizer, schedule.peak_rate, done=(step + 0.5) / schedule.steps)
        with torch.no_grad():
            for weight, start in zip(weights, starts, strict=True):
                weight.lerp_(start, min(schedule.pull * optimizer.param_groups[0]["lr"], 1))
        losses.append(loss.detach())
        if is_checkpoint(step, schedule.steps):
            history.append((step + 1, float(torch.stack(losses).mean()), loss_of(validation)))
            checkpoints.append(copy.deepcopy(adapted.state_dict()))
            losses.clear()

    validation_losses = [validation_loss for _, _, validation_loss in history]
    chosen = 1 + choose_checkpoint(validation_losses[1:])
    # Without validation pairs the losses are NaN, and nothing says that the adaptation helps.
    is_kept = keep_always or validation_losses[chosen] < validation_losses[0]
    if is_kept:
        adapted.load_state_dict(checkpoints[chosen])
        net.readout.head.load_state_dict(adapted.head.state_dict())
        net.readout.change_end_weights(adapted.end_change.detach())
    return history, is_kept


def _table(net: SLRNet, views: Sequence[Rows]) -> _Table:
    def columns(number: int, view: Rows) -> tuple[Tensor, ...]:
        first, second = net.line_pass.standardize_nodes(view.end_inputs).unbind(1)
        ends = net.readout.end_columns(first, second, *view.orders.T)
        view_number = torch.full_like(view.labels, number, dtype=torch.int64)
        return view.read, ends, view.encoding, view_number, view.labels, view.offsets

    parts = [columns(number, view) for number, view in enumerate(views)]
    return _Table(*(torch.cat(column) for column in zip(*parts, strict=True)))


def _at_most(rows: Tensor, count: int) -> Tensor:
    """Evenly spaced ones of the rows."""
    return rows[:: len(rows) // count + 1]
