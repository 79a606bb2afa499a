import numpy as np
import pytest
import torch
from pretended_device import PRETENDED, pretended_device

from dgl_slr.predictors.scoring import DeviceScorer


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
