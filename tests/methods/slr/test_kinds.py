"""Bipartite, directed, weighted and timed graphs, from the input to the recommendations."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from helpers import BRIDGE, dgl, karate

import dgl_slr as slr
from dgl_slr.methods import METHODS
from dgl_slr.methods.registry import parse_method
from dgl_slr.predictors import ranking

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")


def edges(count=400, nodes=40, seed=0):
    rng = np.random.default_rng(seed)
    ends = rng.integers(nodes, size=(2, count))
    return pd.DataFrame(
        {"source": ends[0], "target": ends[1], "weight": rng.random(count), "time": rng.integers(50, size=count)}
    )


KINDS = {
    "bipartite": {"bipartite": True},
    "directed": {"directed": True},
    "weighted": {"weight": True},
    "timed": {"time": True},
    "directed, weighted, timed": {"directed": True, "weight": True, "time": True},
    "bipartite, weighted, timed": {"bipartite": True, "weight": True, "time": True},
}


def quick():
    return slr.SLR(steps=60, views=10, device="cpu")


def tuples(pairs):
    return [tuple(pair) for pair in np.asarray(pairs).tolist()]


def candidates(network):
    links, pairs = network.links, np.array(list(itertools.permutations(range(network.num_nodes), 2)))
    pairs = pairs[links.is_new(pairs) & ((pairs[:, 0] < pairs[:, 1]) | links.directed)]
    return network.pair_labels(links.oriented(pairs))


@pytest.fixture(scope="module", params=KINDS)
def model(request):
    return slr.SLR(steps=5, device="cpu").fit(slr.as_network(edges(), **KINDS[request.param]))


def test_the_contract_holds_for_every_kind(model, tmp_path):
    pairs, kind = candidates(model.network), model.network.links.kind
    scores = model.predict(pairs)
    assert np.allclose(model.predict(pairs[::-7]), scores[::-7], atol=1e-5)
    assert kind.bipartite or np.allclose(model.predict(pairs[:, ::-1]), scores, atol=1e-5) != kind.directed
    shuffled = (
        edges().sample(frac=1, random_state=0).sort_values("time", kind="stable")
        if not kind.timed
        else edges().sort_values("time", kind="stable")
    )
    assert np.allclose(model.predict(pairs, graph=shuffled), scores, atol=1e-4)
    table = model.recommend(k=10**6)
    assert np.allclose(table["score"], np.sort(scores)[::-1], atol=1e-5)
    assert np.allclose(model.predict(table), table["score"], atol=1e-5)
    model.save(tmp_path / "m.slr")
    assert np.array_equal(slr.load(tmp_path / "m.slr", device="cpu").predict(pairs), scores)
    assert np.isfinite(
        [*model.predict_proba(pairs[:3]), model.explain(*pairs[0], k=1).score, *model.doubtful(2)["score"]]
    ).all()
    with pytest.raises(slr.InputError, match=f"fitted on a graph that is {kind}, but this one is undirected"):
        model.predict([], graph=slr.as_network(BRIDGE))


def test_shortlists_hold_every_kind_of_candidate(model, monkeypatch):
    monkeypatch.setattr(ranking, "EXHAUSTIVE_PAIRS", 0)
    for nodes in (None, model.network.labels[::-9]):
        pd.testing.assert_frame_equal(
            model.recommend(nodes, 10**6), model.recommend(nodes, 10**6, exhaustive=True), atol=1e-5
        )


def test_negatives_are_exactly_the_candidates(model):
    network, expected = model.network, candidates(model.network)
    assert sorted(tuples(slr.sample_negatives(network, len(expected)))) == sorted(tuples(expected))
    for negatives in ("near", "hard"):
        split = slr.split_links(network, negatives=negatives, per_link=6)
        assert network.links.is_new(network.pair_numbers(split.test.neg)).all()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_every_kind_and_says_what_it_ignores(method):
    settings = "".join(f":{name}=2" for name in ("steps", "epochs") if name in slr.make_predictor(method).settings)
    for kind in list(KINDS)[-2:]:
        split = slr.split_links(slr.as_network(edges(), **KINDS[kind]))
        if method == "slr":
            fitted = parse_method(method + settings).fit(split.train, val=split.val)
        else:
            unused = "weights" if method == "recent-activity" else "weights and times"
            with pytest.warns(slr.Notice, match=f"{unused} were not used"):
                fitted = parse_method(method + settings).fit(split.train, val=split.val)
        assert split.train.links.is_new(split.train.pair_numbers(fitted.recommend(k=50))).all()


def test_davis_s_women_get_only_events():
    graph = nx.davis_southern_women_graph()
    with pytest.warns(slr.Notice, match="18 \\+ 14 nodes.*taken as bipartite"):
        fitted = quick().fit(graph)
    for exhaustive in (True, False):
        table = fitted.recommend(k=1000, exhaustive=exhaustive)
        assert len(table) == 18 * 14 - 89
        assert set(table["source"]) <= set(graph.graph["top"])
        assert set(table["target"]) <= set(graph.graph["bottom"])
    assert set(fitted.recommend("E1", exhaustive=False)["target"]) <= set(graph.graph["top"])


def test_when_an_input_is_taken_as_bipartite(write):
    table = edges(nodes=12).assign(target=lambda rows: "g" + rows["target"].astype(str))
    two_types = dgl.heterograph(
        {("user", "likes", "item"): ([0, 1], [0, 0]), ("item", "liked", "user"): ([0, 0], [0, 1])}
    )
    declared = [
        write("% bip unweighted\n1 1\n1 2\n2 1\n", "out.x"),
        write("*Vertices 3 1\n*Edges\n1 2\n1 3\n", "g.net"),
    ]
    for graph in (table, two_types, sp.eye(3, 4), *declared, write(",x,y,z\na,1,0,1\nb,0,1,1\n")):
        assert slr.as_network(graph).links.kind.bipartite
    matching = [(f"a{i}", f"b{i}") for i in range(30)]
    for graph in (table[table["source"] < 1], matching, nx.grid_2d_graph(20, 20), list(nx.cycle_graph(40).edges)):
        assert not slr.as_network(graph).links.kind.bipartite
    assert not slr.as_network(table, bipartite=False).links.kind.bipartite


def test_two_sides_may_reuse_numbers():
    network = slr.as_network([(1, 1), (1, 2), (2, 1), (3, 2), (3, 3)], bipartite=True)
    fitted = slr.make_predictor("katz").fit(network)
    assert (network.num_nodes, network.num_links) == (6, 5)
    assert set(tuples(fitted.recommend()[["source", "target"]])) == {(1, 3), (2, 2), (2, 3), (3, 1)}
    assert tuples(fitted.recommend(2, among=[3])[["source", "target"]]) == [(2, 3)]
    assert tuples(fitted.recommend(("target", 1))[["source", "target"]]) == [(3, 1)]
    assert fitted.has_seen([(3, 2), (2, 3), ("3", "2")]).tolist() == [True, False, True]


def test_directions_are_learned():
    table = edges(1500, 150)
    downhill = table[table["source"] > table["target"]]
    split = slr.split_links(slr.as_network(downhill, directed=True), val=0, test=0.2)
    fitted = quick().fit(split.train)
    assert np.mean(fitted.predict(split.test.pos) > fitted.predict(split.test.pos[:, ::-1])) > 0.8


def test_weights_are_learned():
    # Strong links lie inside groups of ten. Twice as many weak ones lie anywhere.
    graph = nx.gnm_random_graph(300, 2400, seed=0)
    nx.set_edge_attributes(graph, 1, "weight")
    graph.add_edges_from(strong := nx.planted_partition_graph(30, 10, 0.5, 0, seed=0).edges, weight=20)
    hidden, others = list(strong)[::6], slr.sample_negatives(graph, 2000)
    graph.remove_edges_from(hidden)
    models = [quick().fit(slr.as_network(graph, weight=weight)) for weight in (True, None)]
    with_weights, without = (slr.evaluation.auc(each.predict(hidden), each.predict(others)) for each in models)
    assert with_weights > without + 0.05


def test_recency_is_learned():
    # Only a moving window of nodes is active.
    rng = np.random.default_rng(0)
    ends = (np.arange(4000)[:, None] // 10 + rng.integers(60, size=(4000, 2))) % 200
    split = slr.split_links(
        pd.DataFrame(ends, columns=["source", "target"]).assign(time=range(4000)), val=0, test=0.05, time="time"
    )
    untimed = slr.split_links(split.train, val=0, test=0, time=False).train
    timed, without = (slr.evaluate(quick().fit(graph), split)["auc"] for graph in (split.train, untimed))
    assert timed > without + 0.05


def test_a_link_s_first_appearance_counts_and_equal_times_stay_together():
    table = pd.DataFrame([*BRIDGE, (1, 0)], columns=["source", "target"]).assign(time=range(1, 9), weight=range(1, 9))
    split = slr.split_links(slr.as_network(table, time=True, weight=True), val=0, test=0.15)
    assert (tuples(split.test.pos), split.train.links.weight.tolist()) == ([(4, 5)], [1, 2, 3, 4, 5, 6])
    network = slr.as_network(edges().assign(time=lambda rows: rows["time"] // 10), time=True)
    split = slr.split_links(network, val=0.1, test=0.1)
    times = [
        set(network.links.time[network.links.find(network.pair_numbers(part.pos))]) for part in (split.val, split.test)
    ]
    assert (set(split.train.links.time), times) == ({0, 1, 2}, [{3}, {4}])
    with pytest.raises(slr.InputError, match="only 1 different time"):
        slr.split_links(table.assign(time=0), time=True)


def test_the_future_changes_nothing_in_the_training_graph():
    past = edges().query("time < 40").assign(time=lambda rows: rows["time"] // 20)
    futures = [edges(60, nodes, seed).assign(time=99) for nodes, seed in ((40, 1), (60, 2))]
    with pytest.warns(slr.Notice, match="Left out .* later links"):
        first, second = (
            slr.split_links(pd.concat([past, future]), val=0, test=0.14, time=True).train for future in futures
        )
    assert first.labels.equals(second.labels)
    assert np.array_equal(first.links.ends, second.links.ends)


def test_options_that_cannot_hold():
    for graph, options, message in (
        (karate(), {"directed": True}, "it has none"),
        (karate(), {"weight": True}, "called weight"),
        (karate(), {"bipartite": True}, "node attribute"),
        (edges(), {"weight": "source"}, "both nodes and the weight"),
        (slr.as_network(BRIDGE), {"time": True}, "settled"),
    ):
        with pytest.raises(slr.InputError, match=message):
            slr.as_network(graph, **options)


def test_another_graph_is_read_as_the_fitted_one_was(tmp_path):
    table = edges().assign(minutes=range(400))
    slr.SLR(steps=3).fit(slr.as_network(table, weight="minutes")).save(tmp_path / "m.slr")
    fitted = slr.load(tmp_path / "m.slr")
    assert fitted.predict([(0, 1)], graph=table) == pytest.approx(fitted.predict([(0, 1)]))
    links = [("d1", "p1"), ("d2", "p1"), ("d2", "p2"), ("d3", "p2")]
    two_sides = slr.make_predictor("katz").fit(slr.as_network(links, bipartite=True))
    assert two_sides.predict_proba([("d1", "d2")]) == 0
    with pytest.raises(slr.InputError, match="'p1' is in both columns"):
        two_sides.recommend(graph=[*links, ("p1", "d4")])


def test_graphml_keeps_every_suggestion(model, tmp_path):
    slr.write_table(model.recommend(k=200), tmp_path / "top.graphml")
    assert (
        nx.read_graphml(tmp_path / "top.graphml").size()
        == slr.read_graph(tmp_path / "top.graphml", directed=model.network.links.directed).num_links
        == 200
    )
