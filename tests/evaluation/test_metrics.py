import numpy as np
import pytest

import dgl_slr as slr
from dgl_slr.evaluation import auc, average_precision, hits_at_k, mrr


def test_values_worked_out_by_hand():
    pos, neg = [5, 2], [4, 2, 1, -np.inf]
    assert auc(pos, neg) == pytest.approx(6.5 / 8)
    assert average_precision(pos, neg) == pytest.approx((1 + 2 / 4) / 2)
    assert [hits_at_k(pos, neg, k) for k in (1, 2, 3, 4)] == [0.5, 0.5, 1, 1]
    assert np.isnan([hits_at_k(pos, neg, 5), hits_at_k(pos, [neg, neg], 5)]).all()
    assert mrr(pos, neg) == mrr(pos, [neg, neg]) == pytest.approx((1 + 1 / 2.5) / 2)


def test_among_a_link_s_own_negatives_a_tie_takes_the_mean_rank():
    pos, neg = [2, 2, 2], [[2, 2, 1, 1], [3, 2, 1, 1], [3, 2, 2, 2]]  # The ranks are 2, 2.5 and 3.5.
    assert [hits_at_k(pos, neg, k) for k in (1, 2, 3, 4)] == pytest.approx([0, 1 / 3, 2 / 3, 1])
    assert mrr(pos, neg) == pytest.approx((1 / 2 + 1 / 2.5 + 1 / 3.5) / 3)


def test_a_constant_score_gains_nothing_from_ties():
    pos, neg = [0], np.zeros(99)
    assert (auc(pos, neg), hits_at_k(pos, neg, 20)) == (0.5, 0)
    assert (mrr(pos, neg), average_precision(pos, neg)) == pytest.approx((1 / 50.5, 0.01))


@pytest.mark.parametrize("metric", [auc, average_precision, mrr, lambda pos, neg: hits_at_k(pos, neg, 1)])
def test_nan_and_empty_are_errors(metric):
    with pytest.raises(slr.InputError, match="neg holds NaN, first at position 1"):
        metric([1], [0, np.nan])
    with pytest.raises(slr.InputError, match="pos holds no scores"):
        metric([], [0])


@pytest.mark.parametrize("score", [-0.5, 3.0])
def test_calibration_error_refuses_scores_that_are_no_probabilities(score):
    with pytest.raises(slr.InputError, match="probabilities from 0 to 1"):
        slr.evaluation.calibration_error([score], [0.5])
