import numpy as np
import pytest

from dgl_slr.graph import recency
from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import merge_log

LOG = Links(3, np.array([[0, 1], [0, 2], [1, 0], [0, 1]]), directed=True, time=np.array([1.0, 2.0, 3.0, 40.0]))


def test_every_occurrence_fades_by_the_clock():
    (counts,) = recency.decayed_counts(merge_log(LOG, repeats=True).links, (0.25,))
    faded = np.exp(-np.array([39, 38, 37]) / 39 / 0.25)
    assert counts == pytest.approx(faded + [1, 0, 0], rel=0.01)


@pytest.mark.parametrize("repeats", [False, True])
def test_a_neighbour_is_as_recent_as_the_latest_link_in_either_direction(repeats):
    assert recency.own_ages(merge_log(LOG, repeats=repeats).links).tolist() == [0, 1, 0, 0]
