"""EASE (Steck, 2019): a ridge regression of each node's links on those of all other nodes, in closed form.

For the 0/1 matrix X of users and items, the scores are X B, where B minimises |X - X B|² + penalty |B|² and has a zero
diagonal. With P = (XᵀX + penalty I)⁻¹, the score of (u, i) is X[u, i] - (X P)[u, i] / P[i, i].

P has a row for each item. If there are fewer users, K = (X Xᵀ + penalty I)⁻¹ is smaller and gives the same scores,
since X P = K X and P[i, i] = (1 - (XᵀK X)[i, i]) / penalty. Only that one inverse is held, and never B or the scores.
"""

from __future__ import annotations

from functools import cache

import numpy as np
import scipy.sparse as sp
import torch
from scipy.linalg import get_lapack_funcs

from dgl_slr._errors import InputError, notice, positive_number
from dgl_slr._kernels import Array, blocks, kernel
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.evaluation.top_k import from_owners, recall_and_ndcg
from dgl_slr.graph.keys import pair_keys
from dgl_slr.graph.links import Links
from dgl_slr.graph.memory import free_bytes
from dgl_slr.predictors import storage
from dgl_slr.predictors.base import Predictor
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.scoring import Scorer

MAX_SIZE = 46_000  # LAPACK numbers a matrix's entries in 32 bits.
_MAX_SIZE_IN_FLOAT64 = 2000  # A larger inverse is in float32, which halves its time and memory.
_SLOW_SIZE = 15_000  # From about here, one inverse takes a minute of one core.
_BLOCK_ENTRIES = 2**22  # How much of a dense matrix is worked on at a time.

_VALIDATION_SHARE = 0.15
_FEWEST_VALIDATION_LINKS = 30  # Fewer would choose by chance, so the first guess stands.
_VALIDATION_NODES = 2000
_VALIDATION_ENTRIES = 2**28  # Scoring one node's candidates reads up to the whole graph. This bounds the total.
_FEWEST_VALIDATION_NODES = 200
_LIST_LENGTH = 20
_SEARCH_FACTOR = 3
_MOST_SEARCH_STEPS = 5


class EASE(Predictor):
    """The linear recommender of Steck (2019): each item is predicted from a user's other items, by ridge regression.

    The users are the first side of a bipartite graph. In any other graph every node is a user, whose items are itself
    and the nodes that it links to. Memory grows with the square of the smaller side, and time with its cube. A graph
    that cannot fit is refused at once.

    Parameters
    ----------
    penalty : float, optional
        The weight of the L2 penalty. By default it is tripled or divided by three for as long as that raises NDCG@20
        on the validation links, which takes three or more solves.
    seed : int, default 0
        Seeds the validation links.
    device : str, default "auto"
        It has no effect, since this method always runs on the CPU.
    progress : bool, default True
        Show a bar on standard error during long work.

    Attributes
    ----------
    chosen_penalty : float
        After `fit`, the penalty in use.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> likes = [("ann", "tea"), ("ann", "jam"), ("bob", "tea"), ("cy", "gin")]
    >>> model = slr.make_predictor("ease", penalty=1).fit(slr.as_network(likes, bipartite=True))
    >>> model.recommend("bob", k=1).round(2)
      source target  score
    0    bob    jam   0.33
    """

    name = "ease"
    uses_kind = True
    ignores = ("weights", "times", "repeats")
    learns_links = False
    chosen_penalty: float

    def __init__(
        self, *, penalty: float | None = None, seed: int = 0, device: str = "auto", progress: bool = True
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.penalty = penalty

    def _fit(self, data: Data, val: Holdout | None) -> None:
        _require_room(data.links)
        if self.penalty is None:
            if inverse_size(data.links) > _SLOW_SIZE:
                notice(
                    f"ease chooses its penalty by inverting a matrix of {inverse_size(data.links):,} rows at least "
                    "three times, which takes minutes. Pass penalty= to skip that."
                )
            self.chosen_penalty = _best_penalty(data.links, val, np.random.default_rng(self.seed))
        else:
            self.chosen_penalty = positive_number("penalty", self.penalty)

    def _state(self) -> storage.State:
        return {"penalty": self.chosen_penalty}

    def _restore(self, state: storage.State) -> None:
        self.chosen_penalty = state["penalty"]

    def _scorer(self, data: Data) -> Scorer:
        _require_room(data.links)  # This graph may be another than the fitted one.
        return _Solution(data.links, self.chosen_penalty).score


def inverse_size(links: Links) -> int:
    """The number of rows of the matrix that EASE must invert: those of the smaller side, or else of all nodes."""
    if links.side is None:
        return links.num_nodes
    return int(min(links.side.sum(), (~links.side).sum()))


def _dtype(size: int) -> np.dtype:
    return np.dtype(np.float64 if size <= _MAX_SIZE_IN_FLOAT64 else np.float32)


def _require_room(links: Links) -> None:
    size = inverse_size(links)
    needed = size**2 * _dtype(size).itemsize
    if size > MAX_SIZE:
        limit = f"it takes at most {MAX_SIZE:,}"
    elif size > _MAX_SIZE_IN_FLOAT64 and needed > free_bytes():
        limit = f"{free_bytes() / 2**30:,.1f} GB are free"
    else:
        return
    raise InputError(
        f"ease would invert a matrix of {size:,} rows, which needs {needed / 2**30:,.1f} GB; {limit}. "
        "slr and popularity have no such limit"
    )


@kernel
def _sum_entries(inverse: Array, rows: Array, owners: Array, start: Array, member: Array, sums: Array) -> None:
    """For each i, add up the row `rows[i]` of `inverse` at the columns that the sparse row `owners[i]` lists."""
    for i in range(len(rows)):
        row = inverse[rows[i]]
        total = 0.0
        for column in member[start[owners[i]] : start[owners[i] + 1]]:
            total += row[column]
        sums[i] = total


class _Solution:
    """EASE on one graph with one penalty. The module's docstring names its matrices."""

    def __init__(self, links: Links, penalty: float) -> None:
        self.links = links
        self.index_of_node, matrix = _users_by_items(links)
        self.inverts_users = matrix.shape[0] < matrix.shape[1]
        # This has a row for each node of the larger side, and a column for each row of the inverse.
        self.tall = matrix.T.tocsr() if self.inverts_users else matrix
        self.inverse = _inverse_of_gram(self.tall, penalty)
        if self.inverts_users:
            users, items = matrix.nonzero()
            explained = np.bincount(items, self._x_times_p(users, items), minlength=matrix.shape[1])
            self.diagonal = (1 - explained) / penalty
        else:
            self.diagonal = self.inverse.diagonal()

    def score(self, pairs: np.ndarray) -> np.ndarray:
        """The scores [n] of pairs [n, 2] of node numbers. An undirected pair gets the mean of its two ways."""
        links = self.links
        can_link = links.could_link(pairs)
        pairs = links.oriented(pairs[can_link])
        residual = self._residual(pairs)
        if links.side is None and not links.directed:
            residual = (residual + self._residual(pairs[:, ::-1])) / 2
        scores = np.zeros(len(can_link))
        scores[can_link] = (links.find(pairs) >= 0) - residual
        return scores

    def _residual(self, pairs: np.ndarray) -> np.ndarray:
        users, items = self.index_of_node[pairs.T]
        return self._x_times_p(users, items) / self.diagonal[items]

    def _x_times_p(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        rows, owners = (users, items) if self.inverts_users else (items, users)
        by_row = np.argsort(rows, kind="stable")  # Each row of the inverse then enters the cache once.
        sorted_sums = np.empty(len(rows))
        _sum_entries(self.inverse, rows[by_row], owners[by_row], self.tall.indptr, self.tall.indices, sorted_sums)
        sums = np.empty(len(rows))
        sums[by_row] = sorted_sums
        return sums


def _users_by_items(links: Links) -> tuple[np.ndarray, sp.csr_array]:
    """Each node's row or column [nodes], and the matrix X."""
    ones = np.ones(len(links), np.float32)
    if links.side is not None:
        side = links.side
        index_of_node = np.where(side, side.cumsum(), (~side).cumsum()) - 1
        users, items = index_of_node[links.oriented(links.ends).T]
        return index_of_node, sp.csr_array((ones, (users, items)), shape=((~side).sum(), side.sum()))
    shape = (links.num_nodes, links.num_nodes)
    adjacency = sp.csr_array((ones, links.ends.T), shape=shape) if links.directed else links.matrix
    # Without the loops, X B would follow paths of three steps and miss the common neighbours.
    return np.arange(links.num_nodes), sp.csr_array(adjacency + sp.eye_array(links.num_nodes, dtype=np.float32))


def _inverse_of_gram(tall: sp.csr_array, penalty: float) -> np.ndarray:
    """(tallᵀ tall + penalty I)⁻¹, computed in the memory of the result."""
    size = tall.shape[1]
    matrix = np.empty((size, size), _dtype(size))
    wide = tall.T.tocsr()
    row_blocks = blocks(np.full(size, size), _BLOCK_ENTRIES)
    for rows in row_blocks:
        matrix[rows] = (wide[rows] @ tall).toarray()
    matrix[np.diag_indices(size)] += penalty

    # LAPACK works in place on the transpose, and leaves the inverse in what is our lower triangle.
    factorize, invert = get_lapack_funcs(("potrf", "potri"), (matrix,))
    factor, failure = factorize(matrix.T, overwrite_a=True)
    if failure:
        raise InputError(f"penalty={penalty:g} is too small for this graph: the regression has no stable solution")
    matrix = invert(factor, overwrite_c=True)[0].T
    for rows in row_blocks:
        matrix[rows, rows] += np.tril(matrix[rows, rows], -1).T
        matrix[rows, rows.stop :] = matrix[rows.stop :, rows].T
    return matrix


def _best_penalty(links: Links, val: Holdout | None, rng: np.random.Generator) -> float:
    """Start from a guess, and move by `_SEARCH_FACTOR` for as long as NDCG on the validation links rises."""
    # A penalty must be of the size of the Gram matrix's diagonal, which holds the degrees.
    guess = float(np.median(links.degree[links.ends].max(axis=1)))
    links = links.replace(count=None)
    pos = links.ends[:0] if val is None else val.pos[links.is_new(val.pos)]
    if len(pos) < _FEWEST_VALIDATION_LINKS:
        held_out = rng.permutation(len(links))[: round(_VALIDATION_SHARE * len(links))]
        pos = links.ends[held_out]
        links = links.without(held_out)
    if len(pos) < _FEWEST_VALIDATION_LINKS:
        return guess

    hidden = from_owners(links, pos)
    num_nodes = np.clip(_VALIDATION_ENTRIES // len(links), _FEWEST_VALIDATION_NODES, _VALIDATION_NODES)
    nodes = rng.permutation(np.unique(hidden[:, 0]))[:num_nodes]

    @cache
    def ndcg(step: int) -> float:
        return _mean_ndcg(_Solution(links, guess * _SEARCH_FACTOR**step), nodes, hidden)

    direction = 1 if ndcg(1) > ndcg(0) else -1
    step = 0
    while abs(step) < _MOST_SEARCH_STEPS and ndcg(step + direction) > ndcg(step):
        step += direction
    return guess * _SEARCH_FACTOR**step


def _mean_ndcg(solution: _Solution, nodes: np.ndarray, hidden: np.ndarray) -> float:
    """That of the lists of `nodes`, whose hidden links are among the rows (node, partner) of `hidden`."""
    links = solution.links
    partners = np.arange(links.num_nodes) if links.side is None else np.flatnonzero(links.side)
    k = min(_LIST_LENGTH, len(partners))
    lists = []
    for rows in blocks(np.full(len(nodes), len(partners)), _BLOCK_ENTRIES // 4):
        pairs = np.column_stack([nodes[rows].repeat(len(partners)), np.tile(partners, len(nodes[rows]))])
        scores = np.where(links.is_new(pairs), solution.score(pairs), -np.inf).reshape(-1, len(partners))
        lists.append(partners[torch.from_numpy(scores).topk(k).indices.numpy()])
    keys = nodes[:, None] * links.num_nodes + np.concatenate(lists)
    rows_of_hits, places = np.nonzero(np.isin(keys, pair_keys(hidden, links.num_nodes, directed=True)))
    _, ndcg = recall_and_ndcg(rows_of_hits, places, np.bincount(hidden[:, 0])[nodes], k)
    return float(ndcg.mean())
