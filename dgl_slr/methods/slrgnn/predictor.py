"""The paper's model as a predictor."""

from __future__ import annotations

import functools

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from dgl_slr._errors import InputError, one_of, whole_number
from dgl_slr._progress import progress
from dgl_slr.encodings.centrality import centralities
from dgl_slr.encodings.extended import EXTENDED_ENCODINGS
from dgl_slr.evaluation.metrics import auc
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.methods.neural import FUSED, NeuralPredictor, is_checkpoint, update, with_validation
from dgl_slr.methods.slrgnn.views import View, negative_pool, tabulated, views_with_hidden_links
from dgl_slr.nn.insertion import Encoded, Encoding
from dgl_slr.nn.slrgnn import SLRGNN
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.migrations import SavedMethod
from dgl_slr.predictors.scoring import Scorer

_SCORINGS = ("exact", "joint")
_MAX_VALIDATION_PAIRS = 1000
_EPOCHS = 400
_EPOCHS_WITH_ENCODING = 100  # An encoding is learned quickly, and further epochs memorise the views.

_NUM_CENTRALITIES = 3
_CLOSENESS_SCALE = 4  # Closeness varies over a narrow range.


class SLRGNNPredictor(NeuralPredictor[SLRGNN]):
    """`nn.SLRGNN`, trained to tell the links from non-links that are inserted into the graph.

    Without node features it uses clustering, betweenness and closeness. A score is a logit.

    Parameters
    ----------
    hidden_feats : int, default 32
        The width of the link states.
    num_layers : int, default 3
        The number of layers on the line graph. A pair feels a common neighbour of its ends only from the third on.
    conv : {"gin", "gatv2"}, default "gin"
        The layer. GIN never builds the line graph. GATv2 does, and refuses one that would not fit in memory.
    encoding : {"adjoint", "hyper", "walk", "resistance"}, optional
        An edge encoding to add to the input of each link and pair; see `encodings.extend_to_pairs`. By default there is
        none, as published. With one, the links to train on are hidden from the graph, an eighth at a time.
    mlp_layers : int, default 2
        The depth of every MLP.
    scoring : {"exact", "joint"}, default "exact"
        "exact" inserts each pair alone, and "joint" all pairs of a call together. Joint scores depend on which pairs
        are asked, so `recommend` cannot use them. The attribute can be changed after `fit`.
    hops : int, default 4
        The greatest distance between the ends of a near training non-link.
    far_share : float, default 0.5
        The share of training non-links that are drawn from anywhere, and not within `hops`. The paper has none, and
        such a model never learns that a distant pair is unlikely.
    epochs : int, optional
        The number of Adam's steps, each on the whole graph. With `val`, the checkpoint with the best AUC on it is
        kept, and otherwise the last. By default 400, or 100 with an encoding.
    lr : float, default 0.01
        Adam's peak learning rate, which then falls as a cosine.
    weight_decay : float, default 1e-05
        Adam's L2 penalty.
    seed : int, default 0
        The same seed and graph give the same model on one machine's CPU.
    device : str, default "auto"
        Where to train and score: "auto" (a GPU if there is one), "cpu", "cuda" or "cuda:N".
    progress : bool, default True
        Show a bar on standard error during long work.

    Attributes
    ----------
    net : nn.SLRGNN
        The trained module, after `fit`.
    history : DataFrame
        After `fit`, a row for each checkpoint: the epoch, the training loss and two validation AUCs. One is with the
        batch-norm statistics of the training graph and its inserted negatives, and one with those of the bare graph.
        Without `val`, they are NaN.

    Examples
    --------
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> model = slr.make_predictor("slrgnn", num_layers=2, epochs=2).fit(nx.ring_of_cliques(6, 5))
    >>> model.predict([(0, 6), (2, 17)]).shape
    (2,)
    """

    name = "slrgnn"
    history_columns = ("epoch", "loss", "val_auc_inserted", "val_auc_bare")

    def __init__(
        self,
        *,
        hidden_feats: int = 32,
        num_layers: int = 3,
        conv: str = "gin",
        encoding: str | None = None,
        mlp_layers: int = 2,
        scoring: str = "exact",
        hops: int = 4,
        far_share: float = 0.5,
        epochs: int | None = None,
        lr: float = 0.01,
        weight_decay: float = 1e-5,
        seed: int = 0,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.hidden_feats = hidden_feats
        self.num_layers = num_layers
        self.conv = conv
        self.encoding = encoding
        self.mlp_layers = mlp_layers
        self.scoring = scoring
        self.hops = hops
        self.far_share = far_share
        self.epochs = epochs
        self.lr = lr
        self.weight_decay = weight_decay

    @property
    def scores_alone(self) -> bool:
        """Whether a pair's score is independent of the other pairs, as it is with `scoring="exact"`."""
        one_of("scoring", self.scoring, _SCORINGS)
        return self.scoring == "exact"

    def _require_scores_alone(self, purpose: str) -> None:
        if not self.scores_alone:
            raise InputError(f'{purpose} needs scores that do not depend on the other pairs; use scoring="exact"')

    @classmethod
    def _migrate(cls, saved: SavedMethod) -> None:
        if saved.version == 1:
            saved.settings["far_share"] = 0.0

    def _new_net(self, num_features: int | None) -> SLRGNN:
        encoding_feats = 0
        if self.encoding is not None:
            one_of("encoding", self.encoding, EXTENDED_ENCODINGS)
            encoding_feats = EXTENDED_ENCODINGS[self.encoding].width
        net = SLRGNN(
            in_feats=num_features or _NUM_CENTRALITIES,
            hidden_feats=self.hidden_feats,
            num_layers=self.num_layers,
            conv=self.conv,
            mlp_layers=self.mlp_layers,
            encoding_feats=encoding_feats,
        )
        for module in net.modules():
            if isinstance(module, torch.nn.BatchNorm1d):
                module.momentum = 1.0  # A batch is the whole graph, so there is nothing to average.
        return net

    def _fit(self, data: Data, val: Holdout | None) -> None:
        one_of("scoring", self.scoring, _SCORINGS)
        default_epochs = _EPOCHS if self.encoding is None else _EPOCHS_WITH_ENCODING
        epochs = default_epochs if self.epochs is None else whole_number("epochs", self.epochs)
        hops = whole_number("hops", self.hops, minimum=2)
        if not (self.lr > 0 and self.weight_decay >= 0):
            raise InputError(f"lr must be above 0 and weight_decay at least 0, got {self.lr} and {self.weight_decay}")
        if not 0 <= self.far_share <= 1:
            raise InputError(f"far_share must be from 0 to 1, got {self.far_share}")
        rng = np.random.default_rng(self.seed)
        self._start(data)
        self.net.require_room(data.links)

        def inputs_of(links: Links) -> Tensor:
            return self._inputs(Data(links, data.features))

        # No links are set aside. Putting them back would move every centrality, and the model fits those closely.
        links = data.links
        if val is not None:
            links, val = with_validation(links, val, _MAX_VALIDATION_PAIRS, rng)
        pool = negative_pool(links, hops, self.far_share, rng)
        whole = View(links, inputs_of(links), encoding=None, positives=links.ends, negative_pool=pool)
        views = [whole]
        if self.encoding is not None:
            encoding_of = EXTENDED_ENCODINGS[self.encoding]
            views = views_with_hidden_links(links, pool, inputs_of, encoding_of, rng)
            validation_pairs = links.ends[:0] if val is None else np.concatenate([val.pos, val.neg])
            whole = whole._replace(encoding=tabulated(encoding_of(links), links, validation_pairs))
        self._train(views, whole, val, epochs, rng)

    def _train(
        self, views: list[View], whole: View, val: Holdout | None, epochs: int, rng: np.random.Generator
    ) -> None:
        """Train on the views in turn, and keep the checkpoint that is best on the `whole` training graph."""
        optimizer = torch.optim.Adam(self.net.parameters(), self.lr, weight_decay=self.weight_decay, fused=FUSED)
        history = []
        checkpoint_weights = []
        checkpoint_aucs = []
        for epoch in progress(range(epochs), "Training", self.progress):
            view = views[epoch % len(views)]
            pairs = view.draw_pairs(rng)
            logits = self.net.train()(view.links, view.feat, pairs, view.encoding)
            link_loss = softplus(-logits[: len(view.positives)]).mean()
            non_link_loss = softplus(logits[len(view.positives) :]).mean()
            loss = (link_loss + non_link_loss) / 2
            loss.backward()
            update(optimizer, self.lr, done=(epoch + 0.5) / epochs)

            if is_checkpoint(epoch, epochs):
                # Inserted pairs raise the degrees that training sees. Batch norm can keep those statistics or take the
                # bare graph's, and which is better depends on the graph.
                for source, inserted in ((view, pairs), (whole, pairs[:0])):
                    self._take_batch_norm_statistics(source, inserted)
                    checkpoint_aucs.append(self._validation_auc(whole, val))
                    checkpoint_weights.append(self._weights())
                inserted_auc, bare_auc = checkpoint_aucs[-2:]
                history.append((epoch + 1, loss.item(), inserted_auc, bare_auc))

        self._set_history(history)
        best = -1 if val is None else int(np.argmax(checkpoint_aucs))
        self._set_weights(checkpoint_weights[best])

    @torch.no_grad()
    def _take_batch_norm_statistics(self, view: View, inserted: np.ndarray) -> None:
        """Record the statistics of a view with these pairs inserted, and leave the module in `eval()` mode."""
        self.net.train()(view.links, view.feat, inserted, view.encoding)
        self.net.eval()

    @torch.no_grad()
    def _validation_auc(self, view: View, val: Holdout | None) -> float:
        if val is None:
            return np.nan
        scores = self._scorer_on(view.links, view.feat, view.encoding)(np.concatenate([val.pos, val.neg]))
        return auc(scores[: len(val.pos)], scores[len(val.pos) :])

    def _inputs(self, data: Data) -> Tensor:
        """The module's input [nodes, in_feats]: the node features, or else the centralities."""
        values = self._features(data)
        if values is None:
            clustering, betweenness, closeness = centralities(Network(data.links), seed=self.seed).T
            log_betweenness = np.log1p(betweenness * data.links.num_nodes)  # It spans many orders of magnitude.
            values = np.column_stack([clustering, log_betweenness, _CLOSENESS_SCALE * closeness])
        return torch.as_tensor(values, dtype=torch.float32, device=self._torch_device())

    def _encoding_of(self, links: Links) -> Encoding | None:
        return None if self.encoding is None else EXTENDED_ENCODINGS[self.encoding](links)

    def _scorer(self, data: Data) -> Scorer:
        return self._scorer_on(data.links, self._inputs(data), self._encoding_of(data.links))

    def _scorer_on(self, links: Links, feat: Tensor, encoding: Encoding | None) -> Scorer:
        net = self.net

        # Only exact scoring needs this, and `scoring` may be switched after the fit.
        @functools.cache
        def encoded() -> Encoded:
            return net.encode(links, feat, encoding)

        def score(pairs: np.ndarray) -> np.ndarray:
            is_loop = pairs[:, 0] == pairs[:, 1]
            proper_pairs = pairs[~is_loop]
            if self.scores_alone:
                logits = net.exact(encoded(), proper_pairs)
            else:
                logits = net(links, feat, proper_pairs, encoding)
            scores = np.empty(len(pairs), np.float32)
            scores[~is_loop] = logits.cpu().numpy()
            if is_loop.any():
                scores[is_loop] = self._loop_logits(feat, pairs[is_loop]).cpu().numpy()
            return scores

        return score

    def _loop_logits(self, feat: Tensor, loops: np.ndarray) -> Tensor:
        """A node with itself cannot be inserted, so it is scored as a lone link between two copies of the node."""
        copied_nodes = loops.ravel()
        lone_links = Links(len(copied_nodes), np.arange(len(copied_nodes)))
        return self.net(lone_links, feat[copied_nodes], lone_links.ends, self._encoding_of(lone_links))
