"""The steps by which an `SLRNet` learns from one graph without relations."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd
import torch

from dgl_slr import _ranks as ranks
from dgl_slr._progress import progress
from dgl_slr.graph.links import Links
from dgl_slr.methods.slr import adaptation, from_nothing
from dgl_slr.methods.slr.batches import Batch
from dgl_slr.methods.slr.scorers import with_encoder
from dgl_slr.methods.slr.views import ViewPlan
from dgl_slr.nn.slr.net import SLRNet
from dgl_slr.pairs.encoder import InputNames, PairEncoder
from dgl_slr.predictors.checkpoint import Checkpoint
from dgl_slr.predictors.hiding import taken_pairs

T = TypeVar("T", Batch, adaptation.Rows)


@dataclass
class ViewWork:
    """Work that is done once for each view. The ranks share it, and the checkpoint keeps each result.

    Attributes
    ----------
    net : SLRNet
        The network that is to learn.
    plans : sequence of ViewPlan
        The views.
    features : ndarray [nodes, d] or None
        As the network reads them.
    is_new : callable or None
        From pairs [n, 2] to whether each may serve as a negative. None is for a graph with repeats, where any pair
        may that does not occur in what a view predicts.
    seed : int
        For the negatives.
    checkpoint : Checkpoint
        Keeps the progress.
    show : bool
        Show progress.
    """

    net: SLRNet
    plans: Sequence[ViewPlan]
    features: np.ndarray | None
    is_new: Callable[[np.ndarray], np.ndarray] | None
    seed: int
    checkpoint: Checkpoint
    show: bool

    def train_from_nothing(self, steps: int, num_links: int) -> None:
        """Train the whole network."""

        def batch_of(plan: ViewPlan, rng: np.random.Generator) -> Batch | None:
            if plan.validates:  # So does a view that has only lists.
                return None
            return from_nothing.training_batch(
                self.net, plan, self.features, self._is_negative(plan, plan.visible()), rng
            )

        batches = self._for_each_view(batch_of, Batch)
        # The pass starts silent, so that without steps the head learns from the inputs alone.
        for layer in (self.net.readout.end_states, self.net.readout.products):
            torch.nn.init.zeros_(layer.weight)
        if batches:
            from_nothing.train_from_nothing(self.net, batches, steps, num_links, self.checkpoint, self.show)

    def read(self, most_lists: int) -> list[adaptation.Rows]:
        """What the head reads of each view's targets, on the network's device. The views share `most_lists`."""
        lists_per_plan = math.ceil(most_lists / max(sum(len(plan.lists) for plan in self.plans), 1))

        def rows_of(plan: ViewPlan, rng: np.random.Generator) -> adaptation.Rows | None:
            def read_view(net: SLRNet, encoder: PairEncoder) -> adaptation.Rows | None:
                is_negative = self._is_negative(plan, encoder.links)
                return adaptation.read_view(net, encoder, plan, is_negative, lists_per_plan, rng)

            return with_encoder(self.net, plan.visible(), self.features, read_view)

        return [rows.to(self.net._device) for rows in self._for_each_view(rows_of, adaptation.Rows)]

    def _is_negative(self, plan: ViewPlan, visible: Links) -> Callable[[np.ndarray], np.ndarray]:
        if self.is_new is not None:
            return self.is_new
        occurring = plan.hidden if plan.occurring is None else plan.occurring
        is_repeated = pd.Index(visible.keys(occurring)).duplicated()
        return taken_pairs(visible, occurring[~is_repeated]).is_new

    def _for_each_view(self, work: Callable[[ViewPlan, np.random.Generator], T | None], result: type[T]) -> list[T]:
        cpu = torch.device("cpu")

        def tensors_of(number: int) -> list[torch.Tensor]:
            name = f"{result.__name__.lower()}-{number}"
            tensors = self.checkpoint.load(name, cpu)
            if tensors is None:
                made = work(self.plans[number], np.random.default_rng([self.seed, number]))
                tensors = [] if made is None else list(made.to(cpu))
                self.checkpoint.save(name, tensors.copy)
            return tensors

        own_numbers = ranks.share(range(len(self.plans)))
        own_results = [tensors_of(number) for number in progress(own_numbers, "Encoding", self.show)]
        return [result(*tensors) for tensors in ranks.gather_shares(own_results) if tensors]


def standardize_new_inputs(net: SLRNet, views: Sequence[adaptation.Rows], known: InputNames) -> None:
    """Scale the inputs that pre-training lacks. Their weights are still zero, so no score changes yet."""
    of_nodes, _, of_pairs = net._standardizers()
    levels = (
        (of_nodes, net.inputs.nodes, known.nodes, [view.end_inputs.flatten(0, 1) for view in views]),
        (of_pairs, net.inputs.pairs, known.pairs, [view.encoding for view in views]),
    )
    for standardize, names, known_names, tables in levels:
        new_columns = [number for number, name in enumerate(names) if name not in known_names]
        if new_columns:
            standardize.fit(tables, new_columns)
