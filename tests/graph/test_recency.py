import numpy as np
import pytest

from dgl_slr.graph import recency
from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import merge_log

LOG = Links(3, np.array([[0, 1], [0, 2], [1, 0], [0, 1]]), directed=True, time=np.array([1.0, 2.0, 3.0, 40.0]))


def test_every_occurrence_fades_with_the_share_that_came_after_it():
    (counts,) = recency.decayed_counts(merge_log(LOG, repeats=True).links, (0.25,))
    assert counts == pytest.approx([np.exp(-3) + 1, np.exp(-2), np.exp(-1)])


@pytest.mark.parametrize("repeats", [False, True])
def test_a_neighbour_is_as_recent_as_the_latest_link_in_either_direction(repeats):
    assert recency.own_ages(merge_log(LOG, repeats=repeats).links).tolist() == [0, 1, 0, 0]
