"""The default predictor."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np
import torch

from dgl_slr import _ranks as ranks
from dgl_slr._errors import InputError, notice, whole_number
from dgl_slr._files import PathLike
from dgl_slr._progress import progress
from dgl_slr.encodings.features import FeatureMap
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.links import Links
from dgl_slr.methods.neural import NeuralPredictor
from dgl_slr.methods.slr import adaptation, from_nothing, migration
from dgl_slr.methods.slr.batches import Batch
from dgl_slr.methods.slr.schedule import Schedule
from dgl_slr.methods.slr.views import ViewPlan, learned_links, plan_views
from dgl_slr.nn.slr.net import SLRNet
from dgl_slr.nn.slr.weights import SHIPPED, Weights, read_weights
from dgl_slr.pairs.encoder import InputNames, PairEncoder
from dgl_slr.pairs.settings import EncodingSettings
from dgl_slr.predictors import storage
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.migrations import SavedMethod
from dgl_slr.predictors.scoring import DeviceScorer, Scorer

R = TypeVar("R")
T = TypeVar("T", Batch, adaptation.Rows)


class SLR(NeuralPredictor[SLRNet]):
    """A pre-trained GNN that passes over the line graph once, and is then read by any number of pairs.

    A score is the log of how much likelier the pair is to be a missing link than a pair drawn at random.

    By default, `fit` adapts the shipped weights briefly to the graph. It hides some links, learns to predict most
    of them, and keeps what it has learned only if that helps on the others.

    Parameters
    ----------
    hidden_feats : int, default 32
        The width of the `nn.SLRNet`. Another size than that of the pre-trained weights is trained from nothing.
    num_layers : int, default 2
        Its rounds of message passing between links.
    pretrained : bool or path, default True
        Start from the shipped weights, or from a file that `python -m dgl_slr.pretraining` wrote. With False, train
        from nothing.
    steps : int, optional
        The number of updates in the adaptation, which by default grows with the graph. With 0, the pre-trained
        weights are used as they are; node features, link weights and times then go unused. When training from
        nothing, these are updates of the whole network, 200 by default, after which its head is always trained.
    views : int, optional
        The number of copies of the graph to learn from, each with up to a tenth of the links hidden. By default
        20 for a small graph, and down to 1 for a large one.
    seed : int, default 0
        The same seed and graph give the same model on one machine's CPU.
    device : str, default "auto"
        "auto" (a GPU if there is one), "cpu", "cuda" or "cuda:N".
    progress : bool, default True
        Show a bar on standard error during long work.

    Attributes
    ----------
    net : nn.SLRNet
        After `fit`.
    history : DataFrame
        After `fit`: the step, training loss and validation loss at each checkpoint of the adaptation.

    Examples
    --------
    >>> import networkx as nx
    >>> graph = nx.ring_of_cliques(10, 5)
    >>> graph.remove_edge(12, 13)
    >>> SLR(steps=0).fit(graph).recommend(k=1)[["source", "target"]]
       source  target
    0      12      13
    """

    name = "slr"
    uses_kind = True
    resumes = True
    learns_links = False
    history_columns = ("step", "loss", "val_loss")
    _saved_blocks: list[str] | None = None  # A loaded model reads the blocks that it was fitted with.

    def __init__(
        self,
        *,
        hidden_feats: int = 32,
        num_layers: int = 2,
        pretrained: bool | PathLike = True,
        steps: int | None = None,
        views: int | None = None,
        seed: int = 0,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.hidden_feats = hidden_feats
        self.num_layers = num_layers
        self.pretrained = os.fspath(pretrained) if isinstance(pretrained, os.PathLike) else pretrained
        self.steps = steps
        self.views = views

    def _fit(self, data: Data, val: Holdout | None) -> None:
        steps = None if self.steps is None else whole_number("steps", self.steps, 0)
        views = None if self.views is None else whole_number("views", self.views)
        weights = self._pretrained_weights()
        if weights is None:
            self._start(data)
        else:
            self._build(None if data.features is None else FeatureMap.fit(data.features))
            self.net.load_by_name(weights.tensors, weights.inputs)
        self.net.settings = EncodingSettings.for_graph(data.links)
        self._set_history([])
        if weights is not None and steps == 0:
            _notice_unused_inputs(data, "without training, slr reads only which nodes are linked")
        else:
            self._learn(data, val, weights, steps, views)

    def _learn(
        self, data: Data, val: Holdout | None, weights: Weights | None, steps: int | None, views: int | None
    ) -> None:
        """Adapt the head. Without pre-trained `weights`, train the whole network first."""
        links = data.links
        has_new_inputs = weights is None or not set(self.net.inputs.pairs) <= set(weights.inputs.pairs)
        schedule = Schedule.for_graph(links, has_new_inputs)
        rng = np.random.default_rng(self.seed)
        plans = plan_views(links, views or schedule.views, schedule.targets, val.pos if val else None, rng)
        is_new = links.plus(val.pos).is_new if val else links.is_new
        if weights is None:
            self._train_from_nothing(data, plans, is_new, from_nothing.DEFAULT_STEPS if steps is None else steps)
        elif steps is not None:
            schedule = schedule._replace(steps=steps)

        rows = self._read_views(data, plans, is_new)
        if weights is not None:
            self._standardize_new_inputs(rows, weights.inputs)
        history, is_kept = adaptation.adapt(
            self.net, rows, schedule, rng, keep_always=weights is None, show=self._shows
        )
        # Every rank has adapted on the same rows, but a GPU does not repeat itself exactly.
        history, is_kept, learned_weights = ranks.gather((history, is_kept, self._weights()))[0]
        self._set_weights(learned_weights)
        self._set_history(history)
        if is_kept:
            self._learned_links = learned_links(links, plans)
        else:
            _notice_unused_inputs(data, "learning from them did not help on the links that were held out")

    @property
    def _shows(self) -> bool:
        return self.progress and ranks.rank() == 0

    def _pretrained_weights(self) -> Weights | None:
        """The weights to start from, or None to start from nothing."""
        if isinstance(self.pretrained, str):
            weights = read_weights(self.pretrained)
        elif not isinstance(self.pretrained, (bool, np.bool_)):
            raise InputError(f"pretrained must be True, False or the path of a file, got {self.pretrained!r}")
        elif self.pretrained:
            weights = read_weights(SHIPPED)
        else:
            return None
        if (weights.hidden_feats, weights.num_layers) == (self.hidden_feats, self.num_layers):
            return weights
        if isinstance(self.pretrained, str):
            raise InputError(
                f"the weights in {self.pretrained} need hidden_feats={weights.hidden_feats} and "
                f"num_layers={weights.num_layers}"
            )
        return None

    def _train_from_nothing(
        self, data: Data, plans: Sequence[ViewPlan], is_new: Callable[[np.ndarray], np.ndarray], steps: int
    ) -> None:
        features = self._features(data)

        def batch_of(plan: ViewPlan, rng: np.random.Generator) -> Batch | None:
            return from_nothing.training_batch(self.net, plan, features, is_new, rng)

        batches = self._for_each_view(plans, batch_of, Batch)
        # The pass starts silent, so that without steps the head learns from the inputs alone.
        for layer in (self.net.readout.end_states, self.net.readout.products):
            torch.nn.init.zeros_(layer.weight)
        if batches:
            from_nothing.train_from_nothing(self.net, batches, steps, len(data.links), self._checkpoint, self._shows)

    def _read_views(
        self, data: Data, plans: Sequence[ViewPlan], is_new: Callable[[np.ndarray], np.ndarray]
    ) -> list[adaptation.Rows]:
        features = self._features(data)

        def rows_of(plan: ViewPlan, rng: np.random.Generator) -> adaptation.Rows:
            return self._with_encoder(
                plan.visible(), features, lambda net, encoder: adaptation.read_view(net, encoder, plan, is_new, rng)
            )

        return [rows.to(self._torch_device()) for rows in self._for_each_view(plans, rows_of, adaptation.Rows)]

    def _for_each_view(
        self, plans: Sequence[ViewPlan], work: Callable[[ViewPlan, np.random.Generator], T | None], result: type[T]
    ) -> list[T]:
        """The results of `work` for all views. The ranks share the work, and the checkpoint keeps each result."""
        cpu = torch.device("cpu")

        def tensors_of(number: int) -> list[torch.Tensor]:
            name = f"{result.__name__.lower()}-{number}"
            tensors = self._checkpoint.load(name, cpu)
            if tensors is None:
                made = work(plans[number], np.random.default_rng([self.seed, number]))
                tensors = [] if made is None else list(made.to(cpu))
                self._checkpoint.save(name, tensors.copy)
            return tensors

        own_results = [
            tensors_of(number) for number in progress(ranks.share(range(len(plans))), "Encoding", self._shows)
        ]
        return [result(*tensors) for tensors in ranks.gather_shares(own_results) if tensors]

    def _standardize_new_inputs(self, views: Sequence[adaptation.Rows], known: InputNames) -> None:
        """Scale the inputs that pre-training lacks. Their weights are still zero, so no score changes yet."""
        of_nodes, _, of_pairs = self.net._standardizers()
        levels = (
            (of_nodes, self.net.inputs.nodes, known.nodes, [view.end_inputs.flatten(0, 1) for view in views]),
            (of_pairs, self.net.inputs.pairs, known.pairs, [view.encoding for view in views]),
        )
        for standardize, names, known_names, tables in levels:
            new_columns = [number for number, name in enumerate(names) if name not in known_names]
            if new_columns:
                standardize.fit(tables, new_columns)

    def _new_net(self, num_features: int | None) -> SLRNet:
        return SLRNet(
            self.hidden_feats,
            self.num_layers,
            node_features=num_features is not None,
            kind=self._kind,
            blocks=self._saved_blocks,
        )

    def _with_encoder(self, links: Links, features: np.ndarray | None, work: Callable[[SLRNet, PairEncoder], R]) -> R:
        """Encode a graph and do some work on it: on the network's device, or on the host if it does not fit there."""

        def attempt(net: SLRNet) -> R:
            return work(net, PairEncoder(links, features, blocks=net.blocks, settings=net.settings, device=net._device))

        with suppress(torch.cuda.OutOfMemoryError):  # Leaving the block frees what the attempt has taken.
            return attempt(self.net)
        notice(f"The graph does not fit in the memory of {self.net._device}, so it is handled on the CPU.")
        return attempt(copy.deepcopy(self.net).cpu())

    def _scorer(self, data: Data) -> Scorer:
        return self._with_encoder(data.links, self._features(data), _scorer_of)

    def _input_effects(self, data: Data, pair: np.ndarray) -> list[tuple[str, float, float]]:
        return self._with_encoder(data.links, self._features(data), partial(_effects_of_inputs, pair))

    def _state(self) -> storage.State:
        state = super()._state()
        if not self.learns_links:
            state["learned_links"] = self._learned_links
        return state | {
            "blocks": list(self.net.blocks),
            "inputs": self.net.inputs._asdict(),
            "encoding_settings": self.net.settings,
        }

    def _restore(self, state: storage.State) -> None:
        feature_map = storage.section(state, "feature_map")
        self._saved_blocks = state["blocks"]
        self._build(FeatureMap(**feature_map) if feature_map else None)
        tensors = {name: torch.tensor(array) for name, array in storage.section(state, "net").items()}
        self.net.load_by_name(tensors, InputNames(**state["inputs"]))
        self.net.settings = EncodingSettings(*state["encoding_settings"])
        self._set_history(state["history"])
        # A model of format 1 did not note which links it learned from.
        self.learns_links = "learned_links" not in state
        self._learned_links = state.get("learned_links", np.empty(0, np.int64))

    @classmethod
    def _migrate(cls, saved: SavedMethod) -> None:
        if saved.version == 1:
            migration.from_format_1(saved)


def _scorer_of(net: SLRNet, encoder: PairEncoder) -> Scorer:
    encoded = net._encode_once(encoder)
    if encoder.device.type == "cpu":
        return lambda pairs: net._score(encoded, encoder.graph.tensor(pairs)).numpy()
    # What the primitives index on first use is built now, while running out of memory can still be mended.
    net._score(encoded, encoder.graph.tensor(np.zeros((1, 2), np.int64)))
    return DeviceScorer(lambda pairs: net.decode(encoded, encoder.graph.tensor(pairs)).cpu().numpy())


def _effects_of_inputs(pair: np.ndarray, net: SLRNet, encoder: PairEncoder) -> list[tuple[str, float, float]]:
    """Each input's name, its distance from its mean, and how much the score drops when it is set to that mean."""
    names = net.inputs.pairs
    standardize = net.readout.head.standardize
    # The first copy of the pair stays as it is. Each other one has one input changed.
    copies = encoder(encoder.graph.tensor(pair.repeat(len(names) + 1, axis=0)))
    deviations = standardize(copies.encoding[0])
    copies.encoding[1:].diagonal().copy_(standardize.mean)
    scores = net.readout(net._encode_once(encoder).states, copies)
    return list(zip(names, deviations.tolist(), (scores[0] - scores[1:]).tolist(), strict=True))


def _notice_unused_inputs(data: Data, reason: str) -> None:
    """Name the inputs that only an adaptation can make use of, if there are any."""
    unused = [item.noun for item in data.links.kind.properties if item.per_link]
    if data.features is not None:
        unused.append("node features")
    if unused:
        notice(f"The {' and '.join(unused)} were not used: {reason}.")
