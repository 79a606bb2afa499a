"""A split by time leaves out the nodes that come late, and their features must go with them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import dgl_slr as slr
from dgl_slr.comparison import runs

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")


@pytest.fixture(scope="module")
def network():
    """The first row is the latest, and brings the node "late", which is node 0."""
    edges = nx.to_pandas_edgelist(nx.powerlaw_cluster_graph(60, 4, 0.5, seed=0)).sample(frac=1, random_state=0)
    rows = [("late", "n0"), *((f"n{u}", f"n{v}") for u, v in edges.to_numpy())]
    return slr.as_network(
        pd.DataFrame(rows, columns=["source", "target"]).assign(time=range(len(rows), 0, -1)), time=True
    )


@pytest.fixture(scope="module")
def features(network):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(network.num_nodes, 3)), index=network.labels)


def test_compare_gives_the_figures_of_a_plain_fit(network, features, runs_in_this_process):
    split = slr.split_links(network, val=0, test=0.2)
    assert network.labels[0] not in split.train.labels
    model = slr.make_predictor("gae", steps=5).fit(split.train, features.loc[split.train.labels].to_numpy())
    row = slr.compare("gae:steps=5", network, features=features.to_numpy(), seeds=1, pairs=100, threads=1).iloc[0]
    assert (row["status"], row["timed_pairs"]) == ("ok", 100)
    assert row["auc"] == pytest.approx(slr.evaluate(model, split)["auc"], abs=1e-3)


def test_a_table_s_late_rows_change_nothing(network, features, monkeypatch):
    jobs = []
    monkeypatch.setattr(runs, "run_all", lambda given, limits: jobs.extend(given) or [(0, {"status": "failed"})])
    for table in (features, features.drop("late")[::-1]):
        slr.compare("gae", network, features=table, seeds=1)
    assert jobs[0].features.shape[0] == jobs[0].split.train.num_nodes == network.num_nodes - 1
    assert np.array_equal(jobs[0].features.toarray(), jobs[1].features.toarray())


def test_the_report_takes_a_matrix_for_the_whole_graph(network, features, tmp_path):
    split = slr.split_links(network, val=0)
    model = slr.make_predictor("gae", steps=5).fit(split.train, features.loc[split.train.labels].to_numpy())
    slr.write_report(network, tmp_path / "r.html", methods=["gae:steps=5"], features=features.to_numpy())
    assert f"<td>{slr.evaluate(model, split)['auc']:.3f}</td>" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_nodes_that_only_the_features_name_stay_out_of_the_test_s_lists(network, features):
    split = slr.split_links(network, val=0, test=0.2)
    model = slr.make_predictor("gae", steps=5).fit(split.train, features)
    assert "late" in set(model.recommend("n0", k=100)["target"])
    assert slr.evaluate(model, split, k=100, top=10**4)["recall@100"] == 1
