import numpy as np
import pytest
import torch
from helpers import using_threads
from pretended_device import PRETENDED, pretended_device

from dgl_slr.graph.links import Links
from dgl_slr.predictors.scoring import DeviceScorer, LeanScorer, score_in_chunks


@pytest.mark.parametrize("each_source", [False, True])
@pytest.mark.parametrize("k", [1, 4, 1000])
def test_only_the_best_pairs_and_their_ties_leave_the_device(k, each_source, monkeypatch):
    rng = np.random.default_rng(0)
    pairs = np.column_stack([np.repeat([7, 2, 5, 3], [30, 1, 3, 60]), rng.integers(100, size=94)])
    scores = (pairs[:, 1] % 23).astype(np.float32)
    is_rival = pairs[:, :1] == pairs[:, 0] if each_source else True
    is_kept = ((scores > scores[:, None]) & is_rival).sum(axis=1) < k
    with pretended_device(monkeypatch):
        scorer = DeviceScorer(lambda ends: torch.remainder(ends[:, 1], 23).float(), PRETENDED)
        found_pairs, found_scores = scorer.contenders(pairs, k, each_source=each_source)
        assert len(scorer.contenders(pairs[:0], k, each_source=each_source)[1]) == 0
    assert np.array_equal(found_pairs, pairs[is_kept])
    assert np.array_equal(found_scores, scores[is_kept])


def test_each_thread_gets_pairs_from_all_over_the_graph():
    links = Links(1000, np.array([[0, 1]]), directed=True)
    pairs = np.random.default_rng(0).integers(1000, size=(50_001, 2))
    mean_sources = []

    def score(chunk):
        mean_sources.append(chunk[:, 0].mean())
        return chunk[:, 0] * 1000 + chunk[:, 1]

    with using_threads(3):
        scores = score_in_chunks(LeanScorer(score, chunk_size=4), links, pairs, show=False, shared=False)
    assert np.array_equal(scores, pairs @ [1000, 1])
    assert mean_sources == pytest.approx([500] * 3, abs=30)
