import numpy as np
import pandas as pd
import pytest
from helpers import pair_set

import dgl_slr as slr
from dgl_slr.evaluation import auc

_RNG = np.random.default_rng(0)
LOG = pd.DataFrame({"source": _RNG.zipf(1.5, 600) % 20, "target": 20 + _RNG.zipf(1.5, 600) % 20, "time": range(600)})
ENDS = LOG[["source", "target"]]

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")


def network(log=LOG, **options):
    return slr.as_network(log, **{"time": True, "repeats": True, "bipartite": False} | options)


@pytest.mark.parametrize("negatives", ["uniform", "near", "hard"])
def test_training_is_the_log_up_to_the_cut_and_known_pairs_are_tested(negatives):
    split = slr.split_links(network(), val=0.1, test=0.1, negatives=negatives, per_link=4)
    past = network(LOG[:480])
    assert split.train.labels.equals(past.labels)
    assert all(np.array_equal(values, past.links.arrays()[name]) for name, values in split.train.links.arrays().items())
    for part, rows in ((split.val, ENDS[480:540]), (split.test, ENDS[540:])):
        assert len(part.pos) + part.left_out == len(pair_set(rows))
        assert pair_set(part.pos) <= pair_set(rows)
        assert not pair_set(part.neg) & pair_set(rows)
    assert bool(pair_set(split.test.neg) & pair_set(ENDS[:480])) == (negatives != "near")


@pytest.mark.parametrize("options", [{"time": False}, {"per_node": True}, {"per_node": True, "time": False}], ids=str)
def test_other_splits_hide_occurrences_too(options):
    split = slr.split_links(network(directed=True), val=0, test=0.2, **options)
    assert 480 <= split.train.links.count.sum() < 500
    assert split.train.links.kind.timed == ("time" not in options)


def test_known_and_new_pairs_are_measured_apart():
    split = slr.split_links(network(), val=0, test=0.3)
    model = slr.make_predictor("recent-activity").fit(split.train)
    known, later = pair_set(ENDS[:420]), pair_set(split.test.pos)

    def scores(pairs):
        return model.predict([tuple(pair) for pair in pairs])

    figures = slr.evaluate(model, split, top=10)
    assert figures["auc_known"] == pytest.approx(auc(scores(known & later), scores(known - later)))
    assert figures["auc_new"] == pytest.approx(auc(scores(later - known), scores(pair_set(split.test.neg) - known)))
    assert figures["precision@10"] == len(pair_set(model.recommend(k=10)[["source", "target"]]) & later) / 10


def test_a_model_that_saw_the_later_occurrences_is_refused():
    with pytest.raises(slr.InputError, match="fit it on split.train"):
        slr.evaluate(slr.make_predictor("popularity").fit(network()), slr.split_links(network()))


def test_validation_links_that_have_met_before_count_as_seen():
    network = slr.as_network([("a", "b"), ("a", "b"), ("b", "c"), ("c", "d")], repeats=True)
    model = slr.make_predictor("recent-activity").fit(network, val=[("a", "b"), ("a", "c")])
    assert model.has_seen([("a", "b"), ("a", "c"), ("a", "d")]).tolist() == [True, True, False]
