"""Training a new `RelationNet` on the views of one graph."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dgl_slr import _ranks as ranks
from dgl_slr._progress import progress
from dgl_slr.methods.neural import is_checkpoint
from dgl_slr.methods.slr.relations.linked_pairs import match_validation
from dgl_slr.methods.slr.relations.rarity import asking_rates, resampled
from dgl_slr.methods.slr.relations.schedule import RelationSchedule
from dgl_slr.methods.slr.relations.targets import Questions, View
from dgl_slr.methods.slr.training import HistoryRow, Trainer, adamw, choose_checkpoint
from dgl_slr.methods.slr.views import ViewPlan
from dgl_slr.nn.relations.net import RelationNet
from dgl_slr.predictors.checkpoint import Checkpoint

_PEAK_RATE = 0.01
_WEIGHT_DECAY = 0.05
_RELATION_WEIGHT = 0.3  # What telling the relation counts for in the loss, beside finding the node.
_BOTH_WEIGHT = 0.03  # The same for finding the two together.
_MOST_VALIDATION_TRIPLES = 1000  # Of each view for validation.


class _Loss(nn.Module):
    """The loss of numbered batches. Batch i depends only on the plans, the seed and i, so a fit can resume."""

    def __init__(
        self,
        net: RelationNet,
        plans: Sequence[ViewPlan],
        features: Tensor | None,
        is_new: Callable[[np.ndarray], np.ndarray],
        questions_per_batch: int,
        seed: int,
    ) -> None:
        super().__init__()
        self.net = net
        self._features = features
        self._is_new = is_new
        self._seed = seed
        rng = np.random.default_rng(seed)
        plans = match_validation(plans, rng)
        training_plans = [plans[number] for number in rng.permutation(len(plans)) if not plans[number].validates]
        self._rates = asking_rates(plans[-1].visible())  # The last view holds nearly the whole graph.
        self._plans = training_plans
        self._asked = [resampled(plan.hidden, self._rates, rng) for plan in training_plans]
        # A view's batches follow each other, so that each view is prepared once.
        self._batches = []
        for number, asked in enumerate(self._asked):
            count = max(round(2 * len(asked) / questions_per_batch), 1)
            self._batches += [(number, part, count) for part in range(count)]
        self._prepared = lru_cache(maxsize=1)(self._prepare)
        self._validation = [
            self._view(plan, plan.hidden[:_MOST_VALIDATION_TRIPLES], rng) for plan in plans if plan.validates
        ]

    def _view(self, plan: ViewPlan, hidden: np.ndarray, rng: np.random.Generator) -> tuple[View, Questions]:
        visible = plan.visible()
        return View(visible, self.net, self._is_new), Questions.both_ways(visible.oriented(hidden), rng)

    def _prepare(self, number: int) -> tuple[View, Questions]:
        return self._view(self._plans[number], self._asked[number], np.random.default_rng([self._seed, 0, number]))

    def _of(self, view: View, questions: Questions, rng: np.random.Generator, *, is_resampled: bool) -> Tensor:
        """The mean loss of some questions.

        Finding the node counts by each relation's asking rate. Telling the relation does not, so that `classify` keeps
        each relation's true share. Resampled questions have the rates in them already.
        """
        encoded = self.net.encode(view.arcs, x=self._features)
        parts = view.losses(self.net, encoded, questions, rng)
        rates = view.arcs.tensor(self._rates[questions.triples[:, 2]].astype(np.float32))
        losses = rates * parts.node + _RELATION_WEIGHT * parts.relation + _BOTH_WEIGHT * parts.both
        return (losses / rates).mean() if is_resampled else losses.mean()

    def forward(self, batch: int) -> Tensor:
        number, part, count = self._batches[batch % len(self._batches)]
        view, questions = self._prepared(number)
        rng = np.random.default_rng([self._seed, 1, batch])
        return self._of(view, questions.part(part, count), rng, is_resampled=True)

    @torch.no_grad()
    def of_validation(self) -> float:
        """The loss of the validation triples, always against the same rivals. It is NaN if there are none."""
        losses = [
            float(self._of(view, questions, np.random.default_rng(self._seed), is_resampled=False))
            for view, questions in self._validation
        ]
        return float(np.mean(losses)) if losses else math.nan


def train_relations(
    net: RelationNet,
    plans: Sequence[ViewPlan],
    features: Tensor | None,
    is_new: Callable[[np.ndarray], np.ndarray],
    schedule: RelationSchedule,
    *,
    seed: int,
    checkpoint: Checkpoint,
    show: bool,
) -> list[HistoryRow]:
    """Train all the weights, and keep the last ones unless the validation triples show that they have overfitted.

    With several ranks, each gives another batch to every step. Returns the history at about ten checkpoints.
    """
    loss = _Loss(net, plans, features, is_new, schedule.questions, seed)
    trainer = Trainer(loss, adamw(net, _WEIGHT_DECAY), _PEAK_RATE)
    saved = trainer.resume(checkpoint, "relations")
    record: dict[str, Any] = {"history": [], "weights": []} if saved is None else saved["record"]
    history = record["history"]

    losses = []
    for step in progress(range(history[-1][0] if history else 0, schedule.steps), "Training", show):
        losses.append(trainer.step(step * ranks.count() + ranks.rank(), done=(step + 0.5) / schedule.steps))
        if is_checkpoint(step, schedule.steps):
            history.append((step + 1, float(torch.stack(losses).mean()), loss.of_validation()))
            record["weights"].append(copy.deepcopy(net.state_dict()))
            losses.clear()
            if ranks.rank() == 0:
                checkpoint.save("relations", (trainer.state_dict() | {"record": record}).copy)
    net.load_state_dict(record["weights"][choose_checkpoint([row[2] for row in history])])
    return history
