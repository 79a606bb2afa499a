"""Adapting the head of an `SLRNet` to one graph.

The line-graph pass stays as it is, and runs once on each view. What each pair reads of it is stored, so a step
of the adaptation costs the same on any graph.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dgl_slr._progress import progress
from dgl_slr.graph.paths import cut_into_chunks
from dgl_slr.methods.neural import FUSED, is_checkpoint, update
from dgl_slr.methods.slr.lists import draw_lists, list_loss
from dgl_slr.methods.slr.schedule import Schedule
from dgl_slr.methods.slr.targets import encode_targets, pair_losses
from dgl_slr.methods.slr.training import HistoryRow, choose_checkpoint
from dgl_slr.methods.slr.views import ViewPlan
from dgl_slr.nn.slr.net import SLRNet
from dgl_slr.pairs.encoder import PairEncoder, PairInputs

_PAIRS_PER_STEP = 1024
_MOST_VALIDATION_PAIRS = 40_000
_LISTS_PER_STEP = 32
_MOST_VALIDATION_LISTS = 1500
_NO_LIST = -1


class Rows(NamedTuple):
    """The targets of one view, with all that the head reads of them."""

    read: Tensor  # [pairs, 2 hidden] What each pair has read of the pass.
    end_inputs: Tensor  # [pairs, 2, node columns]
    orders: Tensor  # [pairs, 2] `degree_order` and `role_order`.
    encoding: Tensor  # [pairs, pair columns]
    labels: Tensor  # [pairs]
    offsets: Tensor  # [pairs]
    is_validation: Tensor  # [pairs]
    owner: Tensor  # [pairs] The number of each pair's list, or -1. The pairs of a list stand together.
    modulation: Tensor  # [1, modulation] What the view's summary does to the head.

    def to(self, device: torch.device) -> Rows:
        return Rows(*(tensor.to(device) for tensor in self))


@torch.no_grad()
def read_view(
    net: SLRNet,
    encoder: PairEncoder,
    plan: ViewPlan,
    is_negative: Callable[[np.ndarray], np.ndarray],
    most_lists: int,
    rng: np.random.Generator,
) -> Rows | None:
    """Pass over one encoded view, and read it for the plan's hidden links and for drawn pairs that pass `is_negative`.

    Each of the plan's `lists` gives up to `most_lists` lists. The result is None if there is nothing to predict.
    """
    graph = encoder.graph_inputs()
    states = net._states(graph)
    chunks = []
    for inputs, labels, offsets, is_validation, owner in _targets(encoder, plan, is_negative, most_lists, rng):
        role_order = torch.zeros_like(labels) if inputs.role_order is None else inputs.role_order
        chunk = Rows(
            read=net.readout.read(states, inputs),
            end_inputs=graph.nodes[inputs.ends],
            orders=torch.stack([inputs.degree_order.float(), role_order], dim=1),
            encoding=inputs.encoding,
            labels=labels,
            offsets=offsets,
            is_validation=encoder.graph.tensor(is_validation),
            owner=encoder.graph.tensor(owner),
            modulation=states.modulation,
        )
        chunks.append(chunk)
    if not chunks:
        return None
    modulation = states.modulation
    del graph, states  # Joining holds the rows twice, so a large graph's states make room first.
    joined = Rows(*(torch.cat(column) for column in zip(*chunks, strict=True)))
    return joined._replace(modulation=modulation)


def _targets(
    encoder: PairEncoder,
    plan: ViewPlan,
    is_negative: Callable[[np.ndarray], np.ndarray],
    most_lists: int,
    rng: np.random.Generator,
) -> Iterator[tuple[PairInputs, Tensor, Tensor, np.ndarray, np.ndarray]]:
    """Chunks of encoded pairs, with the `labels`, `offsets`, `is_validation` and `owner` of `Rows`."""
    graph = encoder.graph
    if len(plan.hidden):
        for inputs, labels, offsets, hidden_row in encode_targets(encoder, plan.hidden, is_negative, rng):
            # Negatives are divided in the same proportion as the links, which keeps their offsets true in both parts.
            is_validation = rng.random(len(labels)) < plan.is_validation.mean()
            is_validation[hidden_row >= 0] = plan.is_validation[hidden_row[hidden_row >= 0]]
            yield inputs, labels, offsets, is_validation, np.full(len(labels), _NO_LIST, np.int32)

    num_lists = 0
    for list_plan in plan.lists:
        lists = draw_lists(encoder.links, graph.features, list_plan, most_lists, is_negative, rng)
        if lists is None:
            continue
        owner = (lists.owner + num_lists).astype(np.int32)
        num_lists = owner[-1] + 1
        for chunk in cut_into_chunks(encoder.links, lists.pairs):
            inputs = encoder(graph.tensor(lists.pairs[chunk]))
            labels = graph.floats(lists.labels[chunk])
            yield inputs, labels, graph.floats(lists.offsets[chunk]), lists.is_validation[chunk], owner[chunk]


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


class _Batch(NamedTuple):
    """Rows of the table: first some that stand alone, and then whole lists."""

    rows: Tensor
    owner: Tensor | None = None  # [rows in lists] Each one's list, numbered from 0.
    num_lists: int = 0


class _Part:
    """The rows of the table that are for training, or those that are for validation."""

    def __init__(self, views: Sequence[Rows], for_validation: bool) -> None:
        is_inside = torch.cat([view.is_validation for view in views]) == for_validation
        owners = [view.owner.cpu().numpy() for view in views]
        starts_run = np.concatenate([np.diff(owner, prepend=_NO_LIST - 1) != 0 for owner in owners])
        is_listed = np.concatenate(owners) != _NO_LIST
        self._single_rows = (is_inside & ~torch.as_tensor(is_listed, device=is_inside.device)).nonzero()[:, 0]
        firsts = np.flatnonzero(starts_run)
        is_own_list = is_listed[firsts] & is_inside.cpu().numpy()[firsts]
        self._firsts = firsts[is_own_list]
        self._sizes = np.diff(firsts, append=len(starts_run))[is_own_list]

    def draw(self, rng: np.random.Generator) -> _Batch:
        """The rows for one step."""
        drawn = rng.integers(len(self._single_rows), size=_PAIRS_PER_STEP)
        rows = self._single_rows[torch.as_tensor(drawn, device=self._single_rows.device)]
        if not len(self._firsts):
            return _Batch(rows)
        return self._with_lists(rows, rng.integers(len(self._firsts), size=_LISTS_PER_STEP))

    def sample(self) -> _Batch:
        """Evenly spaced rows and lists, on which to measure the loss."""
        rows = self._single_rows[:: len(self._single_rows) // _MOST_VALIDATION_PAIRS + 1]
        if not len(self._firsts):
            return _Batch(rows)
        return self._with_lists(rows, np.arange(0, len(self._firsts), len(self._firsts) // _MOST_VALIDATION_LISTS + 1))

    def _with_lists(self, single_rows: Tensor, lists: np.ndarray) -> _Batch:
        sizes = self._sizes[lists]
        owner = np.arange(len(lists)).repeat(sizes)
        listed_rows = np.arange(len(owner)) + (self._firsts[lists] - sizes.cumsum() + sizes)[owner]
        rows = torch.cat([single_rows, torch.as_tensor(listed_rows, device=single_rows.device)])
        return _Batch(rows, torch.as_tensor(owner, device=rows.device), len(lists))


class _AdaptedHead(nn.Module):
    """A copy of the head, and a change to the weights with which the readout reads the inputs of a pair's ends."""

    def __init__(self, net: SLRNet, modulations: Tensor, num_end_columns: int, list_weight: float) -> None:
        super().__init__()
        self.head = copy.deepcopy(net.readout.head).requires_grad_(True)
        self.end_change = nn.Parameter(modulations.new_zeros(self.head.encoding.out_features, num_end_columns))
        self._modulations = modulations
        self._list_weight = list_weight

    def forward(self, table: _Table, batch: _Batch) -> Tensor:
        """The loss of a batch, whose rows `table` holds."""
        read = torch.addmm(table.read, table.ends, self.end_change.T)
        logits = self.head(read, table.encoding, self._modulations.index_select(0, table.view))
        if batch.owner is None:
            return pair_losses(logits, table.labels, table.offsets).mean()
        sizes = [len(logits) - len(batch.owner), len(batch.owner)]
        single, listed = zip(logits.split(sizes), table.labels.split(sizes), table.offsets.split(sizes), strict=True)
        of_lists = list_loss(*listed, batch.owner, batch.num_lists)
        return pair_losses(*single).sum() / max(sizes[0], 1) + self._list_weight * of_lists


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
    training = _Part(views, for_validation=False)
    validation = _Part(views, for_validation=True).sample()
    validation_table = table.select(validation.rows)
    modulations = torch.cat([view.modulation for view in views])
    adapted = _AdaptedHead(net, modulations, table.ends.shape[1], schedule.list_weight)
    weights = list(adapted.parameters())
    starts = [weight.detach().clone() for weight in weights]
    optimizer = torch.optim.Adam(weights, fused=FUSED)

    @torch.no_grad()
    def loss_of(rows: _Table, batch: _Batch) -> float:
        return float(adapted(rows, batch))  # NaN if there are no pairs.

    def loss_across_nodes() -> float:
        """That of the single validation pairs. The loss of lists is blind to how two nodes' scores compare."""
        assert validation.owner is not None
        rows = validation.rows[: len(validation.rows) - len(validation.owner)]
        return loss_of(table.select(rows), _Batch(rows))

    sample = training.sample()
    highest_across_nodes = None if validation.owner is None else schedule.tolerated_rise * loss_across_nodes()
    history = [(0, loss_of(table.select(sample.rows), sample), loss_of(validation_table, validation))]
    checkpoints = [copy.deepcopy(adapted.state_dict())]
    losses = []
    for step in progress(range(schedule.steps), "Adapting", show):
        batch = training.draw(rng)
        loss = adapted(table.select(batch.rows), batch)
        loss.backward()
        update(optimizer, schedule.peak_rate, done=(step + 0.5) / schedule.steps)
        with torch.no_grad():
            for weight, start in zip(weights, starts, strict=True):
                weight.lerp_(start, min(schedule.pull * optimizer.param_groups[0]["lr"], 1))
        losses.append(loss.detach())
        if is_checkpoint(step, schedule.steps):
            history.append((step + 1, float(torch.stack(losses).mean()), loss_of(validation_table, validation)))
            checkpoints.append(copy.deepcopy(adapted.state_dict()))
            losses.clear()

    validation_losses = [validation_loss for _, _, validation_loss in history]
    chosen = 1 + choose_checkpoint(validation_losses[1:])
    # Without validation pairs the losses are NaN, and nothing says that the adaptation helps.
    helps = validation_losses[chosen] < (1 - schedule.least_gain) * validation_losses[0]
    adapted.load_state_dict(checkpoints[chosen])
    if highest_across_nodes is not None and loss_across_nodes() > highest_across_nodes:
        helps = False
    is_kept = keep_always or helps
    if is_kept:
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
