import networkx as nx
import numpy as np
import pytest
from helpers import karate, random_triples

import dgl_slr as slr


def test_pairs_of_one_role_get_one_representation():
    model = slr.SLR(steps=0).fit(nx.cycle_graph(12))
    first, same_role, other = model.embed([(0, 2), (7, 5), (0, 5)])
    assert np.allclose(first, same_role, atol=1e-4)
    assert not np.allclose(first, other, atol=1e-3)
    assert model.embed([]).shape == (0, 32)


def test_embed_and_explain_do_not_pass_over_the_graph_again(monkeypatch):
    model = slr.SLR(steps=0).fit(nx.powerlaw_cluster_graph(400, 3, 0.5, seed=0)).prepare()
    monkeypatch.setattr(model, "_scorer", None)
    assert model.embed([(0, 200)]).shape == (1, 32)
    assert model.explain(0, 200).reasons


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
@pytest.mark.parametrize(("steps", "reads_relations"), [(0, False), (2, True)])
def test_a_triple_has_a_representation(steps, reads_relations):
    model = slr.SLR(steps=steps).fit(slr.Network(random_triples(20, 80)))
    first, second = model.embed([(0, 1), (0, 1)], relation=[0, 1])
    assert np.array_equal(first, second) != reads_relations


def test_a_method_without_representations_names_one_that_has_them():
    with pytest.raises(slr.InputError, match="which katz lacks; use slr"):
        slr.make_predictor("katz").fit(karate()).embed([(0, 1)])
