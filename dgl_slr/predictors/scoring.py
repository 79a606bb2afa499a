"""Scoring any number of pairs in chunks that fit the cache, over threads and ranks."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from dgl_slr import _ranks as ranks
from dgl_slr._kernels import in_threads
from dgl_slr._progress import progress
from dgl_slr.graph.links import Links
from dgl_slr.graph.paths import cut_into_chunks, group_pairs

Scorer = Callable[[np.ndarray], np.ndarray]  # From pairs [n, 2] of node numbers to scores [n].

_ROUND_CHUNKS = 32  # For each thread, between two updates of the progress bar.
_STRIPS_PER_CHUNK = 16
_LONG_RUN_PAIRS = 2**20


@dataclass(frozen=True)
class DeviceScorer:
    """A scorer that does all its work on a GPU, and bounds its own memory there.

    It gets long runs of pairs in the caller's order, so the host does no work for each pair.

    Attributes
    ----------
    score : callable
        From pairs [n, 2] to their scores [n], both on the device.
    device : torch.device
        Where it works.
    """

    score: Callable[[Tensor], Tensor]
    device: torch.device

    def __call__(self, pairs: np.ndarray) -> np.ndarray:
        return self.score(self._put(pairs)).cpu().numpy()

    @torch.no_grad()
    def contenders(self, pairs: np.ndarray, k: int, *, each_source: bool) -> tuple[np.ndarray, np.ndarray]:
        """Score pairs, and bring only the best of them back to the host.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Node numbers.
        k : int
            How many to keep. Any that tie with the last of them are kept too, so the caller decides ties.
        each_source : bool
            Keep k of each run of pairs that share their first node, and not k of all.

        Returns
        -------
        pairs : ndarray [at least k or all, 2]
            In the order in which they were given.
        scores : ndarray [at least k or all] of float32

        Examples
        --------
        >>> scorer = DeviceScorer(lambda pairs: pairs[:, 1].float(), torch.device("cpu"))
        >>> scorer.contenders(np.array([[0, 1], [0, 2], [1, 4], [1, 3]]), k=1, each_source=True)[0].tolist()
        [[0, 2], [1, 4]]
        """
        if not len(pairs):
            return pairs, np.empty(0, np.float32)
        ends = self._put(pairs)
        scores = self.score(ends)
        least = _kth_best_of_runs(scores, ends[:, 0], k) if each_source else scores.topk(min(k, len(pairs))).values[-1]
        kept = (scores >= least).nonzero()[:, 0]
        return ends[kept].cpu().numpy(), scores[kept].float().cpu().numpy()

    def _put(self, pairs: np.ndarray) -> Tensor:
        return torch.as_tensor(np.ascontiguousarray(pairs, np.int64), device=self.device)


def _kth_best_of_runs(scores: Tensor, sources: Tensor, k: int) -> Tensor:
    """For each score [n], the k-th best score in its run of equal `sources`, or the worst of a shorter run."""
    _, run, lengths = sources.unique_consecutive(return_inverse=True, return_counts=True)
    by_score = scores.argsort(descending=True)
    by_run_and_score = by_score[run[by_score].argsort(stable=True)]
    last_kept = lengths.cumsum(0) - lengths + lengths.clamp(max=k) - 1
    return scores[by_run_and_score[last_kept]][run]


@dataclass(frozen=True)
class LeanScorer:
    """A scorer that needs so little memory for a pair that its chunks can be `chunk_size` times as large."""

    score: Scorer
    chunk_size: int

    def __call__(self, pairs: np.ndarray) -> np.ndarray:
        return self.score(pairs)


def score_in_chunks(scorer: Scorer, links: Links, pairs: np.ndarray, *, show: bool, shared: bool) -> np.ndarray:
    """Score pairs chunk by chunk, on all threads.

    Parameters
    ----------
    scorer : Scorer
        Several threads call it at once. A scorer of triples gets long runs in the caller's order, on this thread.
    links : Links
        The graph that it scores against.
    pairs : ndarray [n, 2]
        At least one pair of node numbers, or in a graph with relations one triple [n, 3].
    show : bool
        Show progress.
    shared : bool
        Whether every rank makes this call. Each then scores some of the chunks, and gets all the scores.

    Returns
    -------
    ndarray [n] of float32
        In the order of `pairs`.

    Examples
    --------
    >>> path = Links(4, np.array([[0, 1], [1, 2], [2, 3]]))
    >>> score_in_chunks(lambda pairs: pairs.sum(axis=1), path, np.array([[1, 3], [0, 2]]), show=False, shared=False)
    array([4., 2.], dtype=float32)
    """
    order: np.ndarray | slice
    in_long_runs = isinstance(scorer, DeviceScorer) or links.relation is not None
    if in_long_runs:
        grouped = pairs
        order = slice(None)
        chunks = [slice(first, first + _LONG_RUN_PAIRS) for first in range(0, len(pairs), _LONG_RUN_PAIRS)]
    else:
        grouped, order = group_pairs(pairs, turn=not links.directed)
        # Larger chunks follow this process's threads, and ranks must all cut alike.
        size = scorer.chunk_size if isinstance(scorer, LeanScorer) and ranks.count() == 1 else 1
        chunks = cut_into_chunks(links, grouped, size)
        if size > 1 and torch.get_num_threads() > 1 and 1 < len(chunks) < _ROUND_CHUNKS:
            grouped, order, chunks = _mixed(grouped, order, chunks)
    own_chunks = ranks.share(chunks) if shared else chunks
    chunk_scores = []
    for round_chunks in _rounds(own_chunks, show):
        chunk_scores += _score_in_threads(scorer, grouped, round_chunks, on_this_thread=in_long_runs)
    if shared:
        chunk_scores = ranks.gather_shares(chunk_scores)
    scores = np.empty(len(pairs), np.float32)
    scores[order] = np.concatenate(chunk_scores)
    return scores


def score_at_once(scorer: Scorer, links: Links, pairs: np.ndarray) -> np.ndarray:
    """The scores [n] of `pairs` [n, 2] from one call of `scorer`, for a method whose pairs affect each other."""
    if links.relation is not None:
        with torch.no_grad():
            return scorer(pairs).astype(np.float32)
    grouped, order = group_pairs(pairs, turn=not links.directed)
    with torch.no_grad():
        return scorer(grouped).astype(np.float32)[order.argsort()]


def _mixed(pairs: np.ndarray, order: np.ndarray, chunks: list[slice]) -> tuple[np.ndarray, np.ndarray, list[slice]]:
    """Cut the chunks into strips and deal those out anew. Returns the pairs, their `order` and the new chunks.

    Some parts of a graph are slower to score than their cost says. With few chunks, the threads finish together only if
    each chunk has a share of every part.
    """
    cuts = [np.linspace(chunk.start, chunk.stop, _STRIPS_PER_CHUNK + 1).astype(np.int64) for chunk in chunks]
    strips = [slice(first, stop) for row in cuts for first, stop in itertools.pairwise(row.tolist())]
    dealt = [strip for number in range(len(chunks)) for strip in strips[number :: len(chunks)]]
    stops = np.cumsum([strip.stop - strip.start for strip in dealt])[_STRIPS_PER_CHUNK - 1 :: _STRIPS_PER_CHUNK]
    return (
        np.concatenate([pairs[strip] for strip in dealt]),
        np.concatenate([order[strip] for strip in dealt]),
        [slice(first, stop) for first, stop in itertools.pairwise([0, *stops.tolist()]) if first < stop],
    )


def _rounds(chunks: Sequence[slice], show: bool) -> Iterable[Sequence[slice]]:
    """The chunks in groups, with a progress bar if there are several groups."""
    size = _ROUND_CHUNKS * torch.get_num_threads()
    rounds = [chunks[first : first + size] for first in range(0, len(chunks), size)]
    if show and len(rounds) > 1:
        return progress(rounds, "Scoring", ranks.rank() == 0)
    return rounds


def _score_in_threads(
    scorer: Scorer, pairs: np.ndarray, chunks: Sequence[slice], *, on_this_thread: bool
) -> list[np.ndarray]:
    """The scores of each chunk of `pairs`."""

    @torch.no_grad()  # Each thread has its own gradient mode.
    def work(first: int, stop: int) -> list[np.ndarray]:
        return [scorer(pairs[rows]) for rows in chunks[first:stop]]

    chunks_per_thread = len(chunks) if on_this_thread else 1
    return [scores for part in in_threads(work, len(chunks), chunks_per_thread) for scores in part]
