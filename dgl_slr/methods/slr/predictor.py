"""The default predictor."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from dgl_slr import _ranks as ranks
from dgl_slr._errors import InputError, notice, whole_number
from dgl_slr._files import PathLike
from dgl_slr.encodings.features import FeatureMap
from dgl_slr.evaluation.mirrors import find_mirrors
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.links import Links
from dgl_slr.methods.neural import NeuralPredictor
from dgl_slr.methods.slr import adaptation, from_nothing, migration, scorers
from dgl_slr.methods.slr.learning import ViewWork, standardize_new_inputs
from dgl_slr.methods.slr.node_views import with_node_views
from dgl_slr.methods.slr.relations.mirrored import hide_mirrors_too
from dgl_slr.methods.slr.relations.schedule import RelationSchedule, path_settings
from dgl_slr.methods.slr.relations.training import train_relations
from dgl_slr.methods.slr.schedule import Schedule
from dgl_slr.methods.slr.training import HistoryRow
from dgl_slr.methods.slr.unlinked import with_prior_of_unlinked
from dgl_slr.methods.slr.views import learned_links, plan_views
from dgl_slr.nn.relations.net import RelationNet
from dgl_slr.nn.slr.net import SLRNet
from dgl_slr.nn.slr.weights import SHIPPED, Weights, read_weights
from dgl_slr.pairs.blocks import blocks_for
from dgl_slr.pairs.blocks.profiles import nodes_with_a_row
from dgl_slr.pairs.encoder import InputNames
from dgl_slr.pairs.settings import EncodingSettings
from dgl_slr.predictors import storage
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.migrations import SavedMethod
from dgl_slr.predictors.scoring import Scorer


class SLR(NeuralPredictor[SLRNet | RelationNet]):
    """A pre-trained GNN that passes over the line graph once, and is then read by any number of pairs.

    A score is the log of how much likelier the pair is to be a missing link than a pair drawn at random.

    By default, `fit` adapts the shipped weights briefly to the graph. It hides some links, learns to predict most
    of them, and keeps what it has learned only if that helps on the others.

    What relations mean cannot be pre-trained. On a graph that has them, `fit` trains an `nn.RelationNet` from nothing,
    whose scores are logits that compare any two triples.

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
        weights are used as they are; relations, node features, link weights and times then go unused. When
        training from nothing, these are updates of the whole network, 200 by default, after which its head is always
        trained. With relations they are updates of the whole network too, from 50 to 1,200 by default.
    views : int, optional
        The number of copies of the graph to learn from, each with up to a tenth of the links hidden. By default
        20 for a small graph, and down to 1 for a large one. With relations, as many as keep the steps supplied.
    seed : int, default 0
        The same seed and graph give the same model on one machine's CPU.
    device : str, default "auto"
        "auto" (a GPU if there is one), "cpu", "cuda" or "cuda:N".
    progress : bool, default True
        Show a bar on standard error during long work.

    Attributes
    ----------
    net : nn.SLRNet or nn.RelationNet
        After `fit`.
    history : DataFrame
        After `fit`: the step, training loss and validation loss at each checkpoint of the training.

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
        # The network's keywords that follow from the graph. A loaded model takes those that it was fitted with.
        self._net_options: dict[str, Any] = {}

    @property
    def uses_relations(self) -> bool:  # type: ignore[override]
        """Whether relations are read. Without training, each pair's relations are merged into one link.

        A model that was fitted on relations goes by its network, whatever `steps` is set to afterwards.
        """
        if self._kind.relational and hasattr(self, "net"):
            return isinstance(self.net, RelationNet)
        return self.steps != 0

    def _fit(self, data: Data, val: Holdout | None) -> None:
        steps = None if self.steps is None else whole_number("steps", self.steps, 0)
        views = None if self.views is None else whole_number("views", self.views)
        weights = self._pretrained_weights()
        if data.links.kind.relational:
            self._fit_relations(data, val, steps, views)
            return

        blocks = blocks_for(data.links.kind, data.features is not None, will_train=weights is None or steps != 0)
        self._net_options = {"blocks": blocks, "settings": EncodingSettings.for_graph(data.links)}
        if weights is None:
            self._start(data)
        else:
            self._build(None if data.features is None else FeatureMap.fit(data.features))
            self._pair_net.load_by_name(weights.tensors, weights.inputs)
        self._set_history([])
        if weights is not None and steps == 0:
            _notice_unused_inputs(data, "without training, slr reads only which nodes are linked")
        else:
            self._learn(data, val, weights, steps, views)

    def _learn(
        self, data: Data, val: Holdout | None, weights: Weights | None, steps: int | None, views: int | None
    ) -> None:
        """Adapt the head. Without pre-trained `weights`, train the whole network first."""
        net = self._pair_net
        links = data.links
        has_new_inputs = weights is None or not set(net.inputs.pairs) <= set(weights.inputs.pairs)
        schedule = Schedule.for_graph(links, has_new_inputs)
        rng = np.random.default_rng(self.seed)
        features = self._features(data)
        has_row = None if features is None else nodes_with_a_row(features)
        views = views or schedule.views
        plans = plan_views(links, views, schedule.targets, val.pos if val else None, rng, has_row)
        plans = with_node_views(links, plans, views, schedule.lists, has_row, rng)
        is_new = None if links.kind.repeating else _is_new(links, val)
        work = ViewWork(net, plans, features, is_new, self.seed, self._checkpoint, self._shows)
        if weights is None:
            work.train_from_nothing(from_nothing.DEFAULT_STEPS if steps is None else steps, len(links))
        elif steps is not None:
            schedule = schedule._replace(steps=steps)

        rows = work.read(schedule.lists)
        if weights is not None:
            standardize_new_inputs(net, rows, weights.inputs)
        history, is_kept = adaptation.adapt(net, rows, schedule, rng, keep_always=weights is None, show=self._shows)
        self._agree_on(history)
        if ranks.gather(is_kept)[0]:
            self._learned_links = learned_links(links, plans)
        else:
            _notice_unused_inputs(data, "learning from them did not help on the links that were held out")

    def _fit_relations(self, data: Data, val: Holdout | None, steps: int | None, views: int | None) -> None:
        links = data.links
        self._net_options = path_settings(links)
        self._start(data)
        assert isinstance(self.net, RelationNet)
        schedule = RelationSchedule.for_graph(links, steps, views, ranks.count())
        rng = np.random.default_rng(self.seed)
        plans = plan_views(links, schedule.views, schedule.targets, val.pos if val else None, rng)
        plans = hide_mirrors_too(links, plans, find_mirrors(self.network), rng)
        history = train_relations(
            self.net,
            plans,
            self._put(self._features(data)),
            _is_new(links, val),
            schedule,
            seed=self.seed,
            checkpoint=self._checkpoint,
            show=self._shows,
        )
        self._agree_on(history)
        self._learned_links = learned_links(links, plans)

    def _agree_on(self, history: list[HistoryRow]) -> None:
        """All ranks have learned alike, but a GPU does not repeat itself, so they take the result of the first."""
        history, weights = ranks.gather((history, self._weights()))[0]
        self._set_weights(weights)
        self._set_history(history)

    @property
    def _pair_net(self) -> SLRNet:
        assert isinstance(self.net, SLRNet)
        return self.net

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

    def _new_net(self, num_features: int | None) -> SLRNet | RelationNet:
        sizes = self.hidden_feats, self.num_layers
        if "path_length" in self._net_options:
            return RelationNet(
                self.network.links.num_relations, *sizes, in_feats=num_features or 0, **self._net_options
            )
        kind = replace(self._kind, relational=False)
        return SLRNet(*sizes, node_features=num_features is not None, kind=kind, **self._net_options)

    def _scorer(self, data: Data) -> Scorer:
        if isinstance(self.net, RelationNet):
            return scorers.triple_scorer(self.net, data.links, self._features(data))
        scorer = scorers.with_encoder(self.net, data.links, self._features(data), scorers.pair_scorer)
        return with_prior_of_unlinked(scorer, data)

    def _state(self) -> storage.State:
        state = super()._state()
        if not self.learns_links:
            state["learned_links"] = self._learned_links
        if isinstance(self.net, RelationNet):
            return state | {"paths": {"path_length": self.net.path_length, "widest_fan": self.net.widest_fan}}
        return state | {
            "blocks": list(self.net.blocks),
            "inputs": self.net.inputs._asdict(),
            "encoding_settings": self.net.settings,
        }

    def _restore(self, state: storage.State) -> None:
        if "paths" in state:
            self._net_options = state["paths"]
            super()._restore(state)
        else:
            self._net_options = {"blocks": state["blocks"], "settings": EncodingSettings(*state["encoding_settings"])}
            self._restore_without_weights(state)
            tensors = {name: torch.tensor(array) for name, array in storage.section(state, "net").items()}
            self._pair_net.load_by_name(tensors, InputNames(**state["inputs"]))
        # A model of format 1 did not note which links it learned from.
        self.learns_links = "learned_links" not in state
        self._learned_links = state.get("learned_links", np.empty(0, np.int64))

    @classmethod
    def _migrate(cls, saved: SavedMethod) -> None:
        if saved.version == 1:
            migration.from_format_1(saved)


def _is_new(links: Links, val: Holdout | None) -> Callable[[np.ndarray], np.ndarray]:
    """Tells which pairs may serve as negatives: those that are neither links nor validation links."""
    return links.plus(val.pos).is_new if val else links.is_new


def _notice_unused_inputs(data: Data, reason: str) -> None:
    """Name the inputs that only an adaptation can make use of, if there are any."""
    unused = [item.noun for item in data.links.kind.properties if item.per_link]
    if data.features is not None:
        unused.append("node features")
    if unused:
        notice(f"The {' and '.join(unused)} were not used: {reason}.")
