"""node2vec (Grover and Leskovec, 2016): biased walks, skip-gram vectors, and a classifier of pairs."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from dgl_slr._errors import positive_number, whole_number
from dgl_slr._progress import progress
from dgl_slr.evaluation.negatives import NonLinks
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.links import Links
from dgl_slr.methods.neural import FUSED, NeuralPredictor, is_checkpoint, reserve, update
from dgl_slr.nn.single_pass_nets import NodeTable
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.scoring import Scorer

_LEARNING_RATE = 0.05
_FIRST_SPREAD = 0.01  # The standard deviation that the vectors start with.
_MIN_WALKS_PER_STEP = 128

# As in word2vec, each context is weighed against five noise nodes, drawn by their degree to the power 3/4. One draw
# of 64 stands for them in a whole batch, which makes their loss one matrix product.
_NOISE_PER_CONTEXT = 5
_NOISE_EXPONENT = 0.75
_NOISE_PER_BATCH = 64

# The classifier learns from held-out links once the vectors have mostly settled. Those links then join the walks.
_HELD_OUT_SHARE = 0.1
_STEPS_BEFORE_CLASSIFIER = 0.7
_MIN_CLASSIFIER_NEGATIVES = 2000
_NUM_PAIR_FEATURES = 4


def biased_walks(links: Links, count: int, *, length: int, p: float, q: float, rng: np.random.Generator) -> np.ndarray:
    """Draw node2vec's walks, each from a random node that has a link.

    Parameters
    ----------
    links : Links
        The graph.
    count : int
        How many walks to draw.
    length : int
        The number of nodes in each.
    p, q : float
        A step back to the previous node has the weight 1 / p, a step to one of its neighbours 1, and any other 1 / q.
    rng : numpy.random.Generator
        Draws the steps.

    Returns
    -------
    ndarray [count, length]
        Node numbers.

    Examples
    --------
    With a huge p, a walk on a ring never turns back.

    >>> ring = Links(4, np.array([(0, 1), (1, 2), (2, 3), (3, 0)]))
    >>> walk = biased_walks(ring, 1, length=4, p=1e9, q=1, rng=np.random.default_rng(0))[0]
    >>> sorted(walk.tolist())
    [0, 1, 2, 3]
    """
    walks = np.empty((length, count), np.int64)
    walks[0] = rng.choice(np.flatnonzero(links.degree), count)
    for step in range(1, length):
        if step == 1 or p == q == 1:
            walks[step] = links.random_neighbors(walks[step - 1], rng)
        else:
            walks[step] = _biased_step(links, previous=walks[step - 2], current=walks[step - 1], p=p, q=q, rng=rng)
    return walks.T


def _biased_step(
    links: Links, *, previous: np.ndarray, current: np.ndarray, p: float, q: float, rng: np.random.Generator
) -> np.ndarray:
    """Each walk's next node, by rejection: a uniform neighbour is accepted in proportion to its weight."""
    highest_weight = max(1, 1 / p, 1 / q)
    following = np.empty_like(current)
    undecided = np.arange(len(current))
    while len(undecided):
        proposed = links.random_neighbors(current[undecided], rng)
        following[undecided] = proposed

        stays_near = links.find(np.stack([previous[undecided], proposed], axis=1)) >= 0
        weight = np.where(stays_near, 1.0, 1 / q)
        weight[proposed == previous[undecided]] = 1 / p
        is_rejected = rng.random(len(undecided)) * highest_weight > weight
        has_other_way = links.degree[current[undecided]] > 1
        undecided = undecided[is_rejected & has_other_way]
    return following


class SkipGram(nn.Module):
    """A vector for each node, another for each node as a context, and a logistic classifier of pairs.

    Parameters
    ----------
    num_nodes : int
        The nodes of the fitted graph.
    width : int
        The length of each vector.

    Examples
    --------
    >>> net = SkipGram(num_nodes=4, width=8)
    >>> loss = net.loss(walks=torch.tensor([[0, 1, 2]]), noise=torch.tensor([3]), window=2)
    >>> round(loss.item())  # At first, a context and its five noise nodes each cost log 2.
    4
    >>> net.pair_features(net.nodes.weight, torch.tensor([[0, 2]])).shape
    torch.Size([1, 4])
    """

    def __init__(self, num_nodes: int, width: int) -> None:
        super().__init__()
        self.nodes = NodeTable(num_nodes, width, _FIRST_SPREAD)
        self.contexts = NodeTable(num_nodes, width, _FIRST_SPREAD)
        self.classifier = nn.Linear(_NUM_PAIR_FEATURES, 1).requires_grad_(False)  # scikit-learn fits it.

    def loss(self, walks: Tensor, noise: Tensor, window: int) -> Tensor:
        """The skip-gram loss of `walks` [n, length] against the `noise` nodes, for contexts up to `window` away."""
        node_vectors = self.nodes.weight.index_select(0, walks.flatten()).unflatten(0, walks.shape)
        context_vectors = self.contexts.weight.index_select(0, walks.flatten()).unflatten(0, walks.shape)
        noise_loss = softplus(node_vectors @ self.contexts.weight[noise].T).mean()

        # One matrix product scores every two positions of a walk, and a mask keeps those within the window.
        length = walks.shape[1]
        is_ahead = node_vectors.new_ones(length, length).triu(1).tril(window)
        in_window = is_ahead + is_ahead.T
        loss_by_positions = softplus(-node_vectors @ context_vectors.mT).mean(dim=0)
        context_loss = (loss_by_positions * in_window).sum() / in_window.sum()
        return context_loss + _NOISE_PER_CONTEXT * noise_loss

    @staticmethod
    def pair_features(vectors: Tensor, pairs: Tensor) -> Tensor:
        """The classifier's input [n, 4] for `pairs` [n, 2]: inner product, cosine, shorter and longer length."""
        ends = vectors[pairs]
        cosine = normalize(ends, dim=2).prod(dim=1).sum(dim=1)
        lengths = ends.norm(dim=2).sort(dim=1).values
        inner_product = cosine * lengths.prod(dim=1)
        return torch.column_stack([inner_product, cosine, lengths])


class Node2Vec(NeuralPredictor[SkipGram]):
    """Skip-gram vectors of biased walks, and a logistic classifier of two vectors' product and lengths.

    The classifier learns from a tenth of the links while the walks have not yet used them. Scores are logits. Node
    features are not used.

    Parameters
    ----------
    dimensions : int, default 64
        The length of each node's vector.
    walks_per_node : int, default 10
        The whole fit draws about this many walks for each node, and at least 128 for each step.
    walk_length : int, default 20
        The number of nodes in a walk.
    window : int, default 10
        Nodes up to this many steps apart in a walk are each other's context.
    p : float, default 1.0
        The return parameter. A higher value makes a walk less likely to step straight back.
    q : float, default 1.0
        The in-out parameter. A higher value keeps a walk near where it came from.
    steps : int, default 200
        The number of batches that the walks are divided into.
    seed : int, default 0
        The same seed and graph give the same model on one machine's CPU.
    device : str, default "auto"
        Where to train and score: "auto" (a GPU if there is one), "cpu", "cuda" or "cuda:N".
    progress : bool, default True
        Show a bar on standard error during long work.

    Attributes
    ----------
    net : torch.nn.Module
        After `fit`, `net.nodes.weight` holds the vectors [nodes, dimensions].
    history : DataFrame
        After `fit`, the step and the skip-gram loss at each checkpoint.

    Examples
    --------
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> model = slr.make_predictor("node2vec", dimensions=8, q=2.0, steps=3).fit(nx.ring_of_cliques(6, 5))
    >>> model.predict([(0, 6), (2, 17)]).shape
    (2,)
    """

    name = "node2vec"
    uses_features = False
    reads_graph = False
    history_columns = ("step", "loss")

    def __init__(
        self,
        *,
        dimensions: int = 64,
        walks_per_node: int = 10,
        walk_length: int = 20,
        window: int = 10,
        p: float = 1.0,
        q: float = 1.0,
        steps: int = 200,
        seed: int = 0,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.dimensions = dimensions
        self.walks_per_node = walks_per_node
        self.walk_length = walk_length
        self.window = window
        self.p = p
        self.q = q
        self.steps = steps

    @property
    def learns_nodes(self) -> bool:
        """Always true: the fitted model holds a vector for each node."""
        return True

    def _new_net(self, num_features: int | None) -> SkipGram:
        return SkipGram(self._num_nodes, whole_number("dimensions", self.dimensions))

    def _fit(self, data: Data, val: Holdout | None) -> None:
        steps = whole_number("steps", self.steps)
        window = whole_number("window", self.window)
        num_walks = whole_number("walks_per_node", self.walks_per_node) * data.links.num_nodes
        walks_per_step = max(num_walks // steps, _MIN_WALKS_PER_STEP)
        walk_length = whole_number("walk_length", self.walk_length, minimum=2)
        p = positive_number("p", self.p)
        q = positive_number("q", self.q)
        rng = np.random.default_rng(self.seed)
        self._start(data)

        held_out, _ = reserve(len(data.links), _HELD_OUT_SHARE, rng)
        walked_links = data.links.without(held_out)
        # A graph that can spare no links teaches the classifier with all of them.
        classifier_links = data.links.ends[held_out] if len(held_out) else data.links.ends
        classifier_step = int(_STEPS_BEFORE_CLASSIFIER * steps)
        cumulative_noise = np.cumsum(data.links.degree**_NOISE_EXPONENT)
        optimizer = torch.optim.Adam([self.net.nodes.weight, self.net.contexts.weight], fused=FUSED)

        history = []
        for step in progress(range(steps), "Training", self.progress):
            noise = cumulative_noise.searchsorted(rng.random(_NOISE_PER_BATCH) * cumulative_noise[-1])
            walks = biased_walks(walked_links, walks_per_step, length=walk_length, p=p, q=q, rng=rng)
            loss = self.net.loss(self._put(walks), self._put(noise), window)
            loss.backward()
            update(optimizer, peak_rate=_LEARNING_RATE, done=(step + 0.5) / steps)
            if step == classifier_step:
                self._fit_classifier(data.links, classifier_links, rng)
                walked_links = data.links
            if is_checkpoint(step, steps):
                history.append((step + 1, loss.item()))
        self._set_history(history)

    @torch.no_grad()
    def _fit_classifier(self, links: Links, pos: np.ndarray, rng: np.random.Generator) -> None:
        from sklearn.linear_model import LogisticRegression  # Slow to import.

        non_links = NonLinks(links)
        num_wanted = max(len(pos), _MIN_CLASSIFIER_NEGATIVES)
        neg = non_links.sample(min(num_wanted, non_links.size), rng)
        pairs = self._put(np.concatenate([pos, neg]))
        inputs = self.net.pair_features(self.net.nodes.weight, pairs).cpu().numpy()
        is_link = np.arange(len(pairs)) < len(pos)

        regression = LogisticRegression(class_weight="balanced", max_iter=1000).fit(inputs, is_link)
        self.net.classifier.weight.copy_(torch.as_tensor(regression.coef_))
        self.net.classifier.bias.copy_(torch.as_tensor(regression.intercept_))

    def _scorer(self, data: Data) -> Scorer:
        net = self.net
        vectors = net.nodes(self._put(data.fitted_rows))

        def score(pairs: np.ndarray) -> np.ndarray:
            logits = net.classifier(net.pair_features(vectors, self._put(pairs)))
            return logits.squeeze(1).cpu().numpy()

        return score
