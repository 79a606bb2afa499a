import networkx as nx
import numpy as np
import pytest

import dgl_slr as slr
from dgl_slr import theory


def test_merged_and_separated_pairs_are_listed():
    constant = theory.audit(lambda graph, pairs: np.zeros(len(pairs)), nx.cycle_graph("abcdef"))
    assert (constant.num_orbits, constant.num_classes, constant.is_structural) == (2, 1, False)
    assert constant.merged.to_numpy().tolist() == [[("a", "c"), ("a", "d")]]
    by_id = theory.audit(lambda graph, pairs: pairs, nx.cycle_graph(6))
    assert (len(by_id.merged), len(by_id.separated)) == (0, 7)
    assert theory.audit(theory.ideal_line_model, nx.complete_graph(4)).is_structural


def test_bad_models():
    with pytest.raises(slr.InputError, match="finite row for each of 9"):
        theory.audit(lambda graph, pairs: [1], nx.cycle_graph(6))
    with pytest.raises(slr.InputError, match="predictor or a callable"):
        theory.audit("slr", nx.cycle_graph(6))


@pytest.mark.filterwarnings("error::dgl_slr.Notice")
def test_an_audit_on_another_graph_gives_no_advice_to_update():
    model = slr.make_predictor("resource-allocation").fit(list(nx.karate_club_graph().edges))
    assert theory.audit(model, nx.cycle_graph(8)).num_orbits == 3
