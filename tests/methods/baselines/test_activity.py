import numpy as np
import pandas as pd
import pytest

import dgl_slr as slr

LOG = pd.DataFrame(
    [("a", "b", 0), ("a", "b", 10), ("a", "c", 20), ("d", "c", 30), ("e", "a", 30)],
    columns=["source", "target", "time"],
)


def test_popularity_counts_links_from_the_source_and_to_the_target():
    network = slr.as_network(LOG[["source", "target"]], directed=True, repeats=True)
    assert slr.make_predictor("popularity").fit(network).predict([("a", "c"), ("c", "a")]).tolist() == [12, 2]


def test_a_link_counts_half_at_the_half_life():
    after_two = (2 * 2**0.5 - 1) ** -2
    model = slr.make_predictor("recent-activity", half_life=10).fit(slr.as_network(LOG[1:], time=True))
    assert np.exp(model.predict([("b", "c"), ("a", "d")])) == pytest.approx(
        [after_two * 1.5, (after_two + 1.5) * 1], abs=1e-3
    )


def test_links_of_the_other_direction_count_half():
    model = slr.make_predictor("recent-activity").fit(slr.as_network(LOG[1:][["source", "target"]], directed=True))
    assert np.exp(model.predict([("a", "d"), ("d", "a")])) == pytest.approx([2.5 * 0.5, 1 * 2], abs=1e-3)


def test_with_repeats_a_pair_s_own_count_comes_first():
    model = slr.make_predictor("recent-activity", half_life=10).fit(slr.as_network(LOG, time=True, repeats=True))
    scores = np.exp(model.predict([("c", "d"), ("a", "c"), ("a", "b"), ("a", "d"), ("b", "d")]))
    assert scores[:3] == pytest.approx([1, 0.5, 0.375], abs=0.06)
    assert 0.05 > scores[3] > scores[4]


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
@pytest.mark.parametrize("repeats", [False, True])
def test_the_half_life_follows_how_fast_the_active_nodes_change(repeats):
    rng = np.random.default_rng(0)
    time = np.arange(4000)

    def half_life(spell):
        active = rng.integers(300, size=(len(time), 40))
        ends = active[time[:, None] // spell, rng.integers(40, size=(len(time), 2))]
        network = slr.as_network(
            pd.DataFrame(ends, columns=["source", "target"]).assign(time=time), time=True, repeats=repeats
        )
        return slr.make_predictor("recent-activity").fit(network).chosen_half_life

    assert half_life(spell=700) < 300 < (half_life(spell=4000) or np.inf)
