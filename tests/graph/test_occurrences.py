import numpy as np
import pandas as pd
import pytest
import torch
from helpers import dgl

import dgl_slr as slr
from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import as_log, cut, keep_occurrences, last_times, occurrences


@pytest.fixture
def log():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(12, size=(300, 2)), columns=["source", "target"]).query("source != target")
    size = len(table)
    return table.assign(
        sent=rng.permutation(size) * 1.0, words=rng.integers(1, 9, size), by=rng.choice(["a", "b"], size)
    )


def history(network):
    """Each link's count, first time, last time and weight, by its ids."""
    links = network.links
    values = np.column_stack([links.count, links.time, last_times(links), links.weight]).tolist()
    pairs = network.pair_labels(links.ends).tolist()
    return {tuple(pair if links.directed else sorted(pair)): row for pair, row in zip(pairs, values, strict=True)}


def expected_history(log, directed):
    ends = log[["source", "target"]].to_numpy()
    groups = log.groupby(list((ends if directed else np.sort(ends)).T))
    table = groups.agg(n=("sent", "size"), first=("sent", "min"), last=("sent", "max"), weight=("words", "sum"))
    return dict(zip(table.index, table.to_numpy().tolist(), strict=True))


def read(log, **options):
    return slr.as_network(log.drop(columns="by"), time="sent", weight="words", repeats=True, **options)


@pytest.mark.parametrize("directed", [False, True])
def test_every_occurrence_is_kept(log, directed):
    network = read(log, directed=directed)
    assert history(network) == expected_history(log, directed)
    assert f"({len(log)} occurrences)" in network.summary
    assert not network.changes


def test_the_past_knows_nothing_of_the_future(log):
    network = read(log)
    past, later = cut(network.links, 100, until=150)
    assert history(network.with_links(past, network.labels)) == expected_history(log[log.sent < 100], False)
    coming = network.pair_numbers(log[log.sent.between(100, 149)])
    assert later.tolist() == np.unique(network.links.find(coming)).tolist()
    assert (past.find(network.links.ends[later]) >= 0).any()


def test_a_graph_without_repeats_is_cut_alike():
    links = Links(4, np.array([[0, 1], [1, 2], [2, 3]]), time=np.array([3.0, 1.0, 2.0]))
    past, later = cut(links, 2)
    assert past.ends.tolist() == [[1, 2]]
    assert later.tolist() == [0, 2]
    assert not len(cut(links, 0)[0])


@pytest.mark.parametrize("rows", [np.array([5, 2, 5]), np.arange(0), slice(3, 9)], ids=["ids", "none", "slice"])
def test_occurrences_follow_their_links(log, rows):
    links = read(log).links
    listed = occurrences(links)
    expected = [time for link in np.arange(len(links))[rows] for time in listed.time[listed.link == link]]
    assert links[rows].occurrence_time.tolist() == expected
    assert len(as_log(links[rows])) == len(expected)


def test_without_times_there_are_only_counts():
    links = slr.as_network([("a", "b"), ("b", "c"), ("b", "a")], repeats=True).links
    assert links.count.tolist() == [2, 1]
    assert links.occurrence_time is None
    assert links.is_candidate(np.array([[0, 1], [1, 1]])).tolist() == [True, False]
    assert links.num_candidates == 3
    assert not len(keep_occurrences(links, np.zeros(3, bool)))


def test_each_relation_of_a_pair_has_its_own_occurrences(log):
    network = slr.as_network(log, time="sent", weight="words", relation="by", repeats=True, directed=True)
    assert network.num_links == len(log.drop_duplicates(["source", "target", "by"]))
    assert history(slr.Network(network.links.without_relations, network.labels)) == expected_history(log, True)


def test_an_edge_that_is_stored_in_both_directions_occurs_once():
    graph = dgl.graph(([0, 1, 0, 1, 1, 1], [1, 0, 1, 0, 0, 2]))
    graph.edata["time"] = torch.tensor([1.0, 1, 2, 2, 3, 4])
    with pytest.warns(slr.Notice, match="directions were not used"):
        links = slr.as_network(graph, time=True, repeats=True).links
    assert links.occurrence_time.tolist() == [1, 2, 3, 4]


def test_repeats_are_saved(log, tmp_path):
    network = read(log)
    with pytest.warns(slr.Notice, match="repeats were not used"):
        slr.make_predictor("resource-allocation").fit(network).save(tmp_path / "model.slr")
    loaded = slr.load(tmp_path / "model.slr").network
    assert loaded.links.kind.repeating
    assert history(loaded) == history(network)


@pytest.mark.filterwarnings("ignore:.*not used")
def test_a_complete_graph_is_refused_only_by_a_method_that_needs_non_links():
    network = slr.as_network([(0, 1), (1, 2), (2, 0), (0, 1)], repeats=True)
    assert slr.make_predictor("resource-allocation").fit(network).predict([(0, 1)]).tolist() == [0.5]
    with pytest.raises(slr.InputError, match="the graph is complete"):
        slr.make_predictor("gae").fit(network)
