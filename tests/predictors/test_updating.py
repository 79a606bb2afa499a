import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import dgl, karate

import dgl_slr as slr
from dgl_slr.graph.occurrences import as_log

pytestmark = pytest.mark.filterwarnings("ignore:.*(not used|merged|already had):dgl_slr.Notice")
PATH = [("a", "b"), ("b", "c"), ("c", "d")]


def heuristic(graph, *arguments, **options):
    return slr.make_predictor("resource-allocation").fit(graph, *arguments, **options)


def content(network):
    """Every occurrence with its ids and values, in an order that does not depend on node numbers."""
    log = as_log(network.links)
    rows = network.pair_labels(log.tuples).astype(str).tolist()
    if not log.directed and log.side is None:
        rows = [sorted(row[:2]) + row[2:] for row in rows]
    values = [array.tolist() for array in (log.weight, log.time) if array is not None]
    return sorted(zip(rows, *values, strict=True))


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(0)
    ends = rng.integers(np.linspace(5, 20, 200).astype(int)[:, None], size=(200, 2))
    table = pd.DataFrame(ends, columns=["from", "to"]).query("`from` != to")
    return table.assign(day=np.arange(len(table)), size=rng.integers(1, 5, len(table)), by=table["to"] % 2)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"directed": True, "weight": "size"},
        {"bipartite": True},
        {"time": "day", "weight": "size"},
        {"repeats": True},
        {"time": "day", "weight": "size", "repeats": True},
        {"relation": "by", "directed": True, "time": "day", "repeats": True},
        {"relation": "by", "bipartite": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("as_file", [False, True])
def test_updates_give_the_graph_of_the_whole_log(log, options, as_file, tmp_path):
    first = slr.as_network(log[:100], **options)
    heuristic(first).save(tmp_path / "model.slr")
    model = slr.load(tmp_path / "model.slr")
    for part in (log[100:150], log[150:151], log[151:]):
        part = part[part.columns[::-1]]
        part.to_csv(tmp_path / "new.csv", index=False)
        model.update(tmp_path / "new.csv" if as_file else part)
    assert content(model.network) == content(slr.as_network(log, **options))
    assert np.array_equal(model.network.links.tuples[: first.num_links], first.links.tuples)
    assert model.network.ids.dtype == first.ids.dtype


@pytest.mark.parametrize(
    "form", [list, np.array, nx.Graph, lambda rows: torch.tensor(rows).T, lambda rows: dgl.graph(rows), slr.as_network]
)
def test_new_links_come_in_any_form(form):
    model = heuristic(nx.to_scipy_sparse_array(nx.path_graph(4))).update(form([(5, 0), (4, 2), (0, 2)]))
    assert model.network.labels.tolist() == list(range(6))
    assert model.network.links.degree.tolist() == [3, 2, 4, 1, 1, 1]


@pytest.mark.parametrize(("name", "settings"), [("slr", {"steps": 0}), ("gae", {"steps": 2})])
def test_an_updated_model_scores_as_on_the_grown_graph_and_is_saved(name, settings, tmp_path):
    new_links = [(34, 0), (34, 33), (5, 20)]
    grown = nx.compose(karate(), nx.Graph(new_links))
    pairs = [(34, 1), (5, 21), (2, 30)]
    model = slr.make_predictor(name, **settings).fit(karate())
    expected = model.predict(pairs, graph=grown)
    model.predict(pairs[1:])
    model.update(new_links).save(tmp_path / "model.slr")
    assert np.allclose(model.predict(pairs), expected, atol=1e-4)
    assert np.allclose(slr.load(tmp_path / "model.slr").predict(pairs), expected, atol=1e-4)
    assert not set(model.recommend(34, k=99).target) & {0, 33}


def test_a_failed_update_changes_nothing():
    model = heuristic(PATH)
    with pytest.raises(slr.InputError, match="fitted without any"):
        model.update([("d", "e")], np.ones((5, 1)))
    with pytest.raises(slr.InputError, match="that is undirected, but this one is directed"):
        model.update(slr.as_network([("d", "e")], directed=True))
    assert model.update([]).update(pd.DataFrame(columns=["source", "target"])).network.num_links == 3
    with pytest.raises(slr.NotFittedError):
        slr.SLR().update(PATH)


def test_features_follow_their_nodes():
    people = pd.DataFrame({"age": np.arange(36.0), "name": [f"p{node}" for node in range(36)]}).rename_axis("id")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", slr.Notice)
        model = slr.make_predictor("gae", steps=1).fit(karate(), people, names="name")
    model.update([(35, 0), (36, 0)], pd.DataFrame({"id": [36, 37], "age": [36, 37], "name": ["new", "newer"]}))
    network, data = model._fitted.whole
    assert network.labels[34:].tolist() == [35, 36, 34, 37]
    assert data.features.toarray()[34:, 0].tolist() == [35, 36, 34, 37]
    assert network.display_names([34, 35]) == ["p35", "new"]
    with pytest.warns(slr.Notice, match="1 node had no row of features, such as 99"):
        model.update([(99, 0)])


def test_a_known_node_keeps_its_side_unless_the_sides_are_numbered_apart():
    rows = [("ann", "tea"), ("bob", "tea"), ("bob", "jam")]
    model = heuristic(slr.as_network(rows, bipartite=True)).update([("jam", "ann")])
    assert model.network.describe() == "2 + 2 nodes and 4 bipartite links"
    with pytest.raises(slr.InputError, match=r"\('ann', 'bob'\): its ids are not a source and then a target"):
        model.update([("ann", "bob")])
    likes = pd.DataFrame({"userId": [1, 2, 2], "movieId": [7, 7, 8]})
    model = heuristic(slr.as_network(likes, bipartite=True)).update([(7, 8)])
    assert model.network.describe() == "3 + 2 nodes and 4 bipartite links"


@pytest.mark.parametrize(
    "new_links",
    [
        lambda: pd.DataFrame({"source": [2, 1], "target": [2, 2], "relation": ["likes", "knows"]}),
        lambda: dgl.heterograph({("user", "likes", "film"): ([2], [2]), ("user", "knows", "user"): ([1], [2])}),
    ],
)
def test_a_heterograph_grows(new_links):
    graph = dgl.heterograph({("user", "likes", "film"): ([0, 1], [0, 1]), ("user", "knows", "user"): ([0], [1])})
    model = heuristic(graph).update(new_links())
    assert model.network.describe() == "6 nodes of 2 types and 5 directed links of 2 relations"
    assert model.has_seen([(2, 2), (1, 2)], relation=["likes", "knows"]).all()
    model.update(dgl.heterograph({("user", "likes", "film"): ([0], [2])}))
    assert model.has_seen([(0, 2)], relation="likes").all()
    with pytest.raises(slr.InputError, match="unknown relation 'hates'"):
        model.update(pd.DataFrame({"source": [0], "target": [1], "relation": ["hates"]}))


def test_dates_are_read_in_the_order_of_the_fit():
    table = pd.DataFrame(PATH, columns=["source", "target"]).assign(day=["30/01/1970", "31/01/1970", "01/02/1970"])
    model = heuristic(slr.as_network(table, time="day"))
    model.update(pd.DataFrame({"source": ["a"], "target": ["d"], "day": ["03/02/1970"]}))
    assert (model.network.links.time / 86400).tolist() == [29, 30, 31, 33]


def test_what_is_added_twice_gets_a_notice(log):
    with pytest.warns(slr.Notice, match="already had 1 of the 2 new links"):
        heuristic(PATH).update([("b", "a"), ("d", "e")])
    with pytest.warns(slr.Notice, match="the pair and the time of 10 of the 30 new occurrences"):
        heuristic(slr.as_network(log[:100], time="day", repeats=True)).update(log[90:120])


def test_a_graph_of_only_the_new_links_gets_a_notice(log):
    with pytest.warns(slr.Notice, match="lacks 78 of the model's 78 links.*update"):
        heuristic(karate()).recommend(graph=[(0, 9), (9, 20), (20, 40)])
    with pytest.warns(slr.Notice, match="lacks.*update"):
        heuristic(slr.as_network(log[:150], time="day", repeats=True)).recommend(graph=log[150:])


@pytest.mark.filterwarnings("error:The graph lacks")
@pytest.mark.parametrize(
    "graph", [nx.cycle_graph(10), nx.cycle_graph(60), PATH, list(karate().edges)[:20], [*karate().edges, (0, 40)]]
)
def test_another_graph_a_part_or_a_grown_one_gets_none(graph):
    assert len(heuristic(karate()).predict([], graph=graph)) == 0


def test_ids_and_times_that_are_written_differently_get_a_notice(log):
    with pytest.warns(slr.Notice, match="1 id beside a lookalike, such as '7.0' beside 7"):
        heuristic(karate()).update([("7.0", "9")])
    with pytest.warns(slr.Notice, match="same unit"):
        heuristic(slr.as_network(log[:100], time="day")).update(log[100:].assign(day=log.day * 1000))


def test_a_method_that_ignores_the_graph_refuses():
    class Memory(type(heuristic(PATH))):
        reads_graph = False

    with pytest.raises(slr.InputError, match="new links would change nothing"):
        Memory().fit(PATH).update([("d", "e")])


@pytest.mark.parametrize("role", ["weight", "time"])
@pytest.mark.filterwarnings("ignore:.*same unit")
def test_scores_are_not_taken_for_a_column_that_was_chosen_by_position(role):
    rows = pd.DataFrame([("a", "b", 3), ("b", "c", 4), ("c", "d", 5)])
    model = heuristic(slr.as_network(rows, **{role: 2}))
    suggestions = model.recommend(k=1)
    with pytest.raises(slr.InputError, match=f"'score', which holds no {role}s"):
        model.update(suggestions)
    suggestions.insert(2, role, 6)
    assert getattr(model.update(suggestions).network.links, role).tolist() == [3, 4, 5, 6]


@pytest.mark.parametrize("num_rows", [1, 2, 3])
def test_a_few_weighted_rows_of_an_array_are_read_as_those_of_the_fit(num_rows):
    ring = np.array([(node, (node + 1) % 8, 2) for node in range(8)])
    chords = np.array([(0, 4, 3), (2, 0, 5), (1, 5, 7)])[:num_rows]
    model = heuristic(slr.as_network(ring, weight=True)).update(chords)
    assert content(model.network) == content(slr.as_network(np.concatenate([ring, chords]), weight=True))
