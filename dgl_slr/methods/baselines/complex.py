"""ComplEx, which learns a vector of complex numbers for each node and each relation."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, embedding

from dgl_slr._errors import positive_number, whole_number
from dgl_slr._progress import progress
from dgl_slr.evaluation.filtered import rank_ends, with_triples
from dgl_slr.graph.links import Links
from dgl_slr.methods.baselines.relational import RelationalBaseline, group_into_queries, has_roles
from dgl_slr.methods.neural import is_checkpoint
from dgl_slr.predictors import storage
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.scoring import Scorer

_REGULARIZATIONS = (0.1, 0.03, 0.01, 0.003)  # Tried in turn, until one does worse than the one before.
_INITIAL_SCALE = 1e-3
_MOST_BATCH_QUERIES = 1000
_FEWEST_BATCHES = 10
_PATIENCE = 2  # Training stops after this many checkpoints without a better MRR.
_MOST_RANKED_TRIPLES = 500
_BLOCK_NUMBERS = 2**23  # Scoring holds about this many numbers at a time.
_MATRIX_SPEEDUP = 30  # A matrix product scores about this many triples in the time that one alone takes.
_HISTORY_COLUMNS = ["regularization", "epoch", "val_mrr"]


class ComplEx(RelationalBaseline):
    """ComplEx (Trouillon et al., 2016), trained as by Lacroix et al. (2018).

    The score of (u, v, r) is the real part of `sum(u * r * conj(v))`. Each relation has a second vector for its
    reciprocal, and the loss is a softmax over all nodes with the N3 penalty. A triple has one score whichever end is
    asked for: the mean of the two vectors' scores. A node that the fit has not seen gets the vector 0.

    The penalty's weight and the number of epochs are chosen by the filtered MRR of validation triples. If those were
    set aside from the graph, a last run with the chosen values learns from them too.

    Parameters
    ----------
    dim : int, default 200
        The complex numbers in a vector.
    epochs : int, default 50
        The most passes over the triples in one run.
    regularization : float, optional
        The weight of the penalty. By default it falls from 0.1 in steps of a factor 3, for as long as that helps.
    lr : float, default 0.1
        The learning rate of Adagrad.
    seed : int, default 0
        The same seed and graph give the same model on one machine's CPU.
    device : str, default "auto"
        Where to train: "auto" (a GPU if there is one), "cpu", "cuda" or "cuda:N". Scoring runs on the CPU.
    progress : bool, default True
        Show a bar on standard error during long work.

    Attributes
    ----------
    history : DataFrame
        After `fit`, the regularization, the epoch and the validation MRR of each checkpoint.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> facts = [(person, "lives in", f"town {person % 3}") for person in range(9)]
    >>> model = ComplEx(dim=8).fit(slr.as_network(facts, relation=1, directed=True))
    >>> model.predict([(0, "town 0"), (0, "town 1")], relation="lives in").argmax().item()
    0
    """

    name = "complex"
    reads_graph = False
    _nodes: np.ndarray  # [nodes, 2 * dim]
    _relations: np.ndarray  # [2 * relations, 2 * dim]: the relations, and then their reciprocals.

    def __init__(
        self,
        *,
        dim: int = 200,
        epochs: int = 50,
        regularization: float | None = None,
        lr: float = 0.1,
        seed: int = 0,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.dim = dim
        self.epochs = epochs
        self.regularization = regularization
        self.lr = lr

    @property
    def learns_nodes(self) -> bool:
        """True: the model is a vector for each node."""
        return True

    def _learn(self, links: Links, val: np.ndarray) -> None:
        whole_number("dim", self.dim)
        positive_number("lr", self.lr)
        epochs = whole_number("epochs", self.epochs)
        choices: tuple[float, ...] = _REGULARIZATIONS
        if self.regularization is not None:
            choices = (positive_number("regularization", self.regularization),)
        self.history = pd.DataFrame(np.empty((0, len(_HISTORY_COLUMNS))), columns=_HISTORY_COLUMNS)
        if not len(val):
            self._run(links, choices[len(choices) // 2], epochs)
            return

        history: list[tuple[float, int, float]] = []
        best_mrr = -math.inf
        for regularization in choices:
            mrr_before = best_mrr
            for epoch, mrr in self._validated_run(links, val, regularization):
                history.append((regularization, epoch, mrr))
                if mrr > best_mrr:
                    best_mrr = mrr
                    best_vectors = (self._nodes, self._relations)
            if best_mrr == mrr_before:
                break
        self._nodes, self._relations = best_vectors
        self.history = pd.DataFrame(history, columns=_HISTORY_COLUMNS)

    def _learn_again(self, links: Links) -> None:
        best = self.history.loc[self.history["val_mrr"].idxmax()]
        self._run(links, best["regularization"], int(best["epoch"]))

    def _run(self, links: Links, regularization: float, epochs: int) -> None:
        for _ in self._checkpoints(links, regularization, epochs):
            pass

    def _validated_run(self, links: Links, val: np.ndarray, regularization: float) -> Iterator[tuple[int, float]]:
        """Train, and yield the epoch and the validation MRR of each checkpoint until they stop improving."""
        true_links = with_triples(links, val)
        mrrs = []
        for epoch in self._checkpoints(links, regularization, self.epochs):
            ranks = rank_ends(self._scorer(Data(links)), true_links, val[:_MOST_RANKED_TRIPLES])
            mrrs.append(float(np.mean(1 / ranks)))
            yield epoch, mrrs[-1]
            if len(mrrs) - 1 - np.argmax(mrrs) >= _PATIENCE:
                return

    def _checkpoints(self, links: Links, regularization: float, epochs: int) -> Iterator[int]:
        """Train from a new start. At each checkpoint, keep a copy of the vectors and yield the number of epochs."""
        rng = np.random.default_rng(self.seed)
        device = self._torch_device()
        nodes, relations = (
            torch.tensor(rng.normal(0, _INITIAL_SCALE, (count, 2 * self.dim)), dtype=torch.float32, device=device)
            for count in (links.num_nodes, 2 * links.num_relations)
        )
        optimizer = torch.optim.Adagrad([nodes.requires_grad_(), relations.requires_grad_()], lr=self.lr)
        queries = _training_queries(links)
        num_batches = min(max(math.ceil(len(queries) / _MOST_BATCH_QUERIES), _FEWEST_BATCHES), len(queries))
        for epoch in progress(range(epochs), "Training", self.progress):
            for batch in np.array_split(rng.permutation(queries), num_batches):
                optimizer.zero_grad()
                _loss(nodes, relations, torch.from_numpy(batch).to(device), regularization).backward()
                optimizer.step()
            if is_checkpoint(epoch, epochs):
                self._nodes = nodes.detach().cpu().numpy().copy()
                self._relations = relations.detach().cpu().numpy().copy()
                yield epoch + 1

    def _triple_scorer(self, data: Data) -> Scorer:
        # In double precision, the two ways of scoring below agree to the last digit that a score keeps.
        nodes = torch.from_numpy(self._nodes.astype(np.float64))
        if data.fitted_rows is not None:
            nodes = nodes[data.fitted_rows] * torch.from_numpy(data.fitted_rows >= 0)[:, None]
        forward, reciprocal = torch.from_numpy(self._relations.astype(np.float64)).chunk(2)
        if not has_roles(data.links):
            reciprocal = forward
        # Asking for the source with a vector is asking for the target with its conjugate.
        to_target = (forward + _conjugate(reciprocal)) / 2
        relations_by_end = (_conjugate(to_target), to_target)

        def score(triples: np.ndarray) -> np.ndarray:
            queries = group_into_queries(triples, len(to_target))
            relations = relations_by_end[queries.end]
            if len(queries.node) * len(nodes) <= min(_MATRIX_SPEEDUP * len(triples), _BLOCK_NUMBERS):
                table = _product(nodes[queries.node], relations[queries.relation]) @ nodes.T
                return table.numpy()[queries.of_triples, triples[:, queries.end]]
            parts = torch.tensor(triples).split(max(_BLOCK_NUMBERS // (4 * nodes.shape[1]), 1))
            scores = [(_product(nodes[u], to_target[r]) * nodes[v]).sum(1) for u, v, r in (part.T for part in parts)]
            return torch.cat(scores).numpy()

        return score

    def _state(self) -> storage.State:
        history = self.history.to_numpy(np.float64)
        return super()._state() | {"nodes": self._nodes, "relations": self._relations, "history": history}

    def _restore(self, state: storage.State) -> None:
        super()._restore(state)
        self._nodes = state["nodes"]
        self._relations = state["relations"]
        self.history = pd.DataFrame(state["history"], columns=_HISTORY_COLUMNS).astype({"epoch": int})


def _training_queries(links: Links) -> np.ndarray:
    """Each triple and its reverse, as rows [2 * links, 3]. The reciprocal of relation r is r + `num_relations`."""
    forward = links.oriented(links.triples)
    backward = forward[:, [1, 0, 2]]
    if has_roles(links):
        backward[:, 2] += links.num_relations
    return np.concatenate([forward, backward])


def _loss(nodes: Tensor, relations: Tensor, batch: Tensor, regularization: float) -> Tensor:
    """The cross-entropy of each row's target among all nodes, plus N3: the cubed moduli of the row's vectors."""
    source, target = embedding(batch[:, :2].T, nodes)
    relation = embedding(batch[:, 2], relations)
    logits = _product(source, relation) @ nodes.T
    real, imaginary = torch.cat([source, relation, target]).chunk(2, dim=1)
    squared_moduli = real * real + imaginary * imaginary
    return cross_entropy(logits, batch[:, 1]) + regularization * squared_moduli.pow(1.5).sum() / len(batch)


def _product(first: Tensor, second: Tensor) -> Tensor:
    """The product of complex vectors [n, 2 * dim], whose real parts stand before their imaginary parts."""
    a, b = first.chunk(2, dim=1)
    c, d = second.chunk(2, dim=1)
    return torch.cat([a * c - b * d, a * d + b * c], dim=1)


def _conjugate(vectors: Tensor) -> Tensor:
    real, imaginary = vectors.chunk(2, dim=1)
    return torch.cat([real, -imaginary], dim=1)
