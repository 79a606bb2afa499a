"""The default predictor."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from dgl_slr._errors import whole_number
from dgl_slr._progress import progress
from dgl_slr.encodings.pairs import PairEncoder
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.links import Links
from dgl_slr.nn.slr_net import SLRNet, States
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.neural import FUSED, NeuralPredictor, is_checkpoint, reserve
from dgl_slr.predictors.ranking import Scorer
from dgl_slr.predictors.views import Batch, View, among_known, folds, make_view, periods

_VALIDATION_SHARE = 0.05
_OVERFIT = 1.02  # An earlier checkpoint replaces the last one only if its validation loss is this much lower.
_LEARNING_RATE, _WEIGHT_DECAY = 0.01, 0.05


class SLR(NeuralPredictor[SLRNet]):
    """One pass of a GNN over the line graph, read by each pair together with its own structural encoding.

    A score is the log of how much likelier the pair is to be a missing link than a pair drawn at random.

    Parameters
    ----------
    hidden_feats, num_layers : int
        The size of the `nn.SLRNet`.
    steps : int, optional
        Passes over a training view. By default 60 to 300: most on graphs of 2,000 to 20,000 links.
    views : int, optional
        Copies of the graph to train on, each with a tenth of the links hidden. By default 4 to 40.
    seed, device, progress
        As in `Predictor`.

    Attributes
    ----------
    net : nn.SLRNet
        After `fit`.
    history : DataFrame
        After `fit`: step, training loss and validation loss at each checkpoint.
    """

    name = "slr"
    uses_kind = True
    history_columns = ("step", "loss", "val_loss")

    def __init__(
        self,
        *,
        hidden_feats: int = 32,
        num_layers: int = 2,
        steps: int | None = None,
        views: int | None = None,
        seed: int = 0,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.hidden_feats, self.num_layers, self.steps, self.views = hidden_feats, num_layers, steps, views

    def _fit(self, data: Data, val: Holdout | None) -> None:
        links, rng = data.links, np.random.default_rng(self.seed)
        steps = (
            int(np.clip(min(7 * len(links) ** 0.5, 6e6 / len(links)), 60, 300)) if self.steps is None else self.steps
        )
        num_views = int(np.clip(400_000 // len(links), 4, 40)) if self.views is None else self.views
        steps, num_views = whole_number("steps", steps), whole_number("views", num_views)
        self._start(data)
        encoder = self._encoder_for(data)

        def view(visible: Links, ids: np.ndarray) -> View:
            return make_view(encoder(visible), links.ends[ids], links.is_new, rng)

        # Validation links are never a training target.
        held_out, targets = reserve(len(links), 0 if val else _VALIDATION_SHARE, rng)
        count, cuts = min(num_views, steps), []
        if links.time is not None and (cuts := periods(links, len(targets), count)):
            targets, held_out = np.split(np.argsort(links.time, kind="stable"), [len(targets)])
            rng.shuffle(cuts)
        parts = (
            ((links[before], after) for before, after in cuts)
            if cuts
            else ((links.without(ids), ids) for ids in folds(targets, rng))
        )
        views = [view(*next(parts)) for _ in progress(range(len(cuts) or count), "Encoding", self.progress)]
        self._spared = among_known(links, targets, held_out) if cuts else held_out
        validation = view(links.without(held_out), self._spared) if len(self._spared) else None
        if val:
            validation = make_view(encoder(links), val.pos, links.plus(val.pos).is_new, rng)
        self._train(views, validation, steps)

    def _train(self, views: list[View], validation: View | None, steps: int) -> None:
        """Each step is one pass over a view's line graph, during which the readout learns from every batch."""
        line_pass, readout = self.net.line_pass, self.net.readout
        line_pass.standardize.fit(views[0].graph.nodes)
        readout.standardize.fit(views[0].batches[0].inputs.encoding)
        # On a small graph the line-graph pass could learn to recognise single nodes, so it is held back more.
        decays = {line_pass: max(_WEIGHT_DECAY, 1500 / max(len(views[0].graph.links), 300)), readout: _WEIGHT_DECAY}
        optimizers = {
            part: torch.optim.AdamW(part.parameters(), weight_decay=decays[part], fused=FUSED) for part in decays
        }

        history, checkpoints, losses = [], [], []
        for step in progress(range(steps), "Training", self.progress):
            view, done = views[step % len(views)], (step + 0.5) / steps
            states = line_pass(view.graph)
            leaves = States(*(state.detach().requires_grad_() for state in states))
            for batch in view.batches:
                loss = self._loss(leaves, batch)
                loss.backward()
                self._update(optimizers[readout], _LEARNING_RATE, done)
                losses.append(loss.detach())
            torch.autograd.backward(states, [leaf.grad for leaf in leaves])
            self._update(optimizers[line_pass], _LEARNING_RATE, done)
            if is_checkpoint(step, steps):
                history.append((step + 1, float(torch.stack(losses).mean()), self._validation_loss(validation)))
                checkpoints.append(self._weights())
                losses.clear()
        self._set_history(history)
        if self.history.val_loss.iloc[-1] > _OVERFIT * self.history.val_loss.min():
            self._set_weights(checkpoints[self.history.val_loss.argmin()])

    def _loss(self, states: States, batch: Batch) -> Tensor:
        return binary_cross_entropy_with_logits(self.net.readout(states, batch.inputs) - batch.offsets, batch.labels)

    @torch.no_grad()
    def _validation_loss(self, view: View | None) -> float:
        if view is None:
            return np.nan
        states = self.net.line_pass(view.graph)
        return float(np.mean([float(self._loss(states, batch)) for batch in view.batches]))

    def _network(self, num_features: int | None) -> SLRNet:
        return SLRNet(self.hidden_feats, self.num_layers, node_features=num_features is not None, kind=self._kind)

    def _encoder_for(self, data: Data) -> Callable[[Links], PairEncoder]:
        """Encodes any links on the nodes of `data`."""
        features = self._features(data)
        return lambda links: PairEncoder(links, features, device=self._torch_device())

    def _input_effects(self, data: Data, pair: np.ndarray) -> list[tuple[str, float, float]]:
        encoder, states = self.net.encode(self._encoder_for(data)(data.links))
        names, standardize = PairEncoder.names(data.features is not None, self._kind), self.net.readout.standardize
        copies = encoder(pair.repeat(len(names) + 1, axis=0))
        deviations = standardize(copies.encoding[0])
        copies.encoding[1:].diagonal().copy_(standardize.mean)
        scores = self.net.readout(states, copies)
        return list(zip(names, deviations.tolist(), (scores[0] - scores[1:]).tolist(), strict=True))

    def _scorer(self, data: Data) -> Scorer:
        encoded = self.net.encode(self._encoder_for(data)(data.links))
        return lambda pairs: self.net.decode(encoded, pairs).cpu().numpy()
