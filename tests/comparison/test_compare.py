"""These runs stay in this process, which saves starting another. test_supervisor.py has real workers."""

import threading

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

import dgl_slr as slr
from dgl_slr.cli.main import main
from dgl_slr.comparison import runs, timing
from dgl_slr.comparison.columns import COSTS
from dgl_slr.comparison.tables import markdown, mean_and_interval

GRAPH = nx.powerlaw_cluster_graph(150, 3, 0.8, seed=0)
METHODS = ["adamic-adar", "gae:steps=5", "slrgnn:epochs=1:scoring=joint"]


pytestmark = pytest.mark.usefixtures("runs_in_this_process")


class Degrees(slr.Predictor):
    def __init__(self, *, combine=np.sum, seed=0, device="auto", progress=True):
        super().__init__(seed=seed, device=device, progress=progress)
        self.combine = combine

    def _fit(self, data, val):
        pass

    def _scorer(self, data):
        return lambda pairs: self.combine(data.links.degree[pairs], axis=1)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return tmp_path_factory.mktemp("runs") / "runs.csv"


def run(methods=METHODS, **options):
    return slr.compare(methods, {"=007|<b>$_": GRAPH}, **{"seeds": 2, "pairs": 500, "threads": 1} | options)


@pytest.fixture(scope="module")
def table(saved, runs_in_this_process):
    return run(output=saved)


def test_all_methods_get_the_same_split_and_the_figures_of_a_plain_fit(table):
    assert table["status"].eq("ok").all()
    assert table.groupby("seed")["split"].nunique().tolist() == [1, 1]
    assert table["split"].nunique() == 2
    split = slr.split_links(GRAPH, val=0, test=0.2, seed=1)
    expected = slr.evaluate(slr.make_predictor("gae", steps=5, seed=1).fit(split.train), split)
    assert table.set_index(["method", "seed"]).loc[(METHODS[1], 1), list(expected)].to_dict() == pytest.approx(
        expected, abs=0.002
    )
    assert (table[list(COSTS)] > 0).all(axis=None)
    assert (table["cold_s"] > table["preprocess_s"]).all()
    assert '"steps": 5' in table["settings"][1]
    assert f"torch={torch.__version__.partition('+')[0]}" in table["versions"][0]


def test_hits_at_100_is_left_out_with_88_non_links(table):
    assert table["hits@50"].between(0.5, 1).all()
    assert table["hits@100"].isna().all()
    assert list(slr.summarize(table).filter(like="Hits")) == ["Hits@20", "Hits@50"]
    with_larger_graph = pd.concat([table, table.assign(graph="larger", **{"hits@100": 0.5})])
    assert slr.summarize(with_larger_graph)["Hits@100"].tolist() == [""] * 3 + ["50.0 ± 0.0"] * 3


def test_runs_resume_and_other_settings_do_not(table, saved, monkeypatch):
    started = []

    def run_all(jobs, limits):
        started.extend(jobs)
        return enumerate({"status": "failed: on purpose"} for _ in jobs)

    monkeypatch.setattr(runs, "run_all", run_all)
    pd.testing.assert_frame_equal(run(output=saved), table, check_dtype=False)
    assert not started
    for _ in range(2):  # A failed run is tried again.
        run(METHODS[:1], test=0.3, output=saved)
    assert len(started) == 4
    assert len(pd.read_csv(saved)) == 8
    assert pd.read_csv(saved)["graph"][0].startswith("'=")


def test_predictors_stand_for_their_settings_and_stay_untouched():
    katz = slr.make_predictor("katz", decay=0.5, seed=7)
    table = run([katz, "katz:decay=0.5", Degrees, Degrees(combine=np.min)], seeds=1, pairs=0)
    assert table["method"].tolist() == ["katz:decay=0.5", "Degrees", f"Degrees:combine={np.min.__name__}"]
    split = slr.split_links(GRAPH, val=0, test=0.2)
    models = [slr.make_predictor("katz", decay=0.5), Degrees(), Degrees(combine=np.min)]
    assert table["auc"].tolist() == [slr.evaluate(model.fit(split.train), split)["auc"] for model in models]
    assert (katz.seed, katz._fitted) == (7, None)
    assert run({"mine": Degrees()}, seeds=1, pairs=0)["method"].tolist() == ["mine"]


def test_saved_runs_of_a_user_s_class_are_redone_when_its_code_changes(tmp_path):
    def auc_with(scorer):
        method = type("Mine", (Degrees,), {"_scorer": scorer})
        return run(method, seeds=1, pairs=0, output=tmp_path / "runs.csv")["auc"][0]

    first = auc_with(lambda self, data: lambda pairs: pairs.sum(axis=1))
    assert auc_with(lambda self, data: lambda pairs: pairs.sum(axis=1)) == pytest.approx(first)
    assert auc_with(lambda self, data: lambda pairs: -pairs.sum(axis=1)) == pytest.approx(1 - first)
    assert len(pd.read_csv(tmp_path / "runs.csv")) == 2


def test_a_split_of_one_s_own_serves_every_seed_with_its_validation_links():
    ours = slr.split_links(nx.relabel_nodes(GRAPH, "n{}".format), val=0.1, negatives="hard", per_link=20)
    split = slr.as_split(ours.train, ours.val.pos, ours.test.pos, test_neg=ours.test.neg.reshape(-1, 20, 2))
    table = slr.compare("ease", split, seeds=2, pairs=10)
    expected = slr.evaluate(slr.make_predictor("ease").fit(split.train, val=split.val), split)
    assert table[list(expected)].to_dict("records") == [expected] * 2
    assert (table["split"].nunique(), table["links"][0]) == (1, len(GRAPH.edges))
    with pytest.raises(slr.InputError, match="but a split was given"):
        slr.compare("katz", split, test=0.5)


def test_a_split_for_each_node_adds_recall_and_ndcg():
    split = slr.split_links(GRAPH, val=0, test=1, per_node=True)
    expected = slr.evaluate(slr.make_predictor("katz").fit(split.train), split)
    table = run("katz", seeds=1, pairs=0, test=1, per_node=True)
    assert table["ndcg@20"][0] == expected["ndcg@20"]
    assert "Recall@20" in slr.summarize(table)


def test_a_slow_method_is_timed_on_fewer_pairs(monkeypatch):
    monkeypatch.setattr(timing, "TIMING_SECONDS", 0)
    model = slr.make_predictor("adamic-adar").fit(GRAPH)
    row = timing.time_inference(model, timing.Stopwatch(torch.device("cpu")), num_pairs=10**6, with_curve=False)
    assert row["timed_pairs"] == 2000
    assert row["warm_s"] == pytest.approx(10**6 / row["pairs_per_s"])


def test_summaries(table):
    assert mean_and_interval(pd.Series([1.0, 2.0, 3.0])) == "2.0 ± 2.5"
    summary = slr.summarize(table.assign(pairs=[500, 9000, 500] * 2))
    assert summary["Method"].tolist() == METHODS
    assert summary["Note"].tolist() == ["", "times extrapolated from 500 pairs", ""]
    assert markdown(summary).splitlines()[2].startswith(r"| =007\|\<b\>$\_ | adamic-adar | 2 | ")
    assert slr.plot.accuracy_against_throughput(table).render().startswith(b"\x89PNG")
    with pytest.raises(slr.InputError, match="curve=True"):
        slr.plot.time_against_pairs(table)


@pytest.mark.parametrize(
    ("methods", "graph", "options", "message"),
    [
        ("sael", GRAPH, {}, "one of slr, slrgnn, seal"),
        ("seal:hop=1", GRAPH, {}, "one of hops"),
        ("seal:hops", GRAPH, {}, "such as seal:hops=1"),
        ("seal", "USAIr2", {}, "BUP, Celegans"),
        ("seal", GRAPH, {"device": "gpu"}, "one of auto, cpu"),
        ("seal", [], {}, "nothing to compare"),
        ("seal", {"a": GRAPH, "b": GRAPH}, {"features": np.eye(150)}, "one graph"),
        ("seal", {"train": {"edge": []}, "test": {"edge": []}}, {}, "pass as_split"),
        ([len], GRAPH, {}, "a name or a Predictor"),
        ([Degrees(combine=lambda: 1), Degrees(combine=lambda: 2)], GRAPH, {}, "pass a dict of methods"),
        (Degrees(combine=threading.Lock()), GRAPH, {}, "cannot be sent"),
    ],
)
def test_mistakes_are_refused_before_any_run(methods, graph, options, message):
    with pytest.raises(slr.InputError, match=message):
        slr.compare(methods, graph, **options)


def test_another_file_is_not_overwritten(write):
    path = write("a,b\n1,2\n")
    with pytest.raises(slr.InputError, match="not a table of runs"):
        run(output=path)
    assert path.read_text() == "a,b\n1,2\n"


def test_the_command_writes_runs_a_table_and_plots(write, tmp_path):
    edges = write("".join(f"n{u},n{v}\n" for u, v in GRAPH.edges))
    with pytest.raises(SystemExit, match="0"):
        main(["benchmark", str(edges), "--methods", "katz", "--seeds", "1", "-o", str(tmp_path / "out")])
    assert len(list(tmp_path.glob("out/*.png"))) == 3
    assert "| edges.csv | katz | 1 |" in (tmp_path / "out" / "summary.md").read_text(encoding="utf-8")
    curve = pd.read_csv(tmp_path / "out" / "runs.csv")["curve"][0]
    assert [int(point.partition(":")[0]) for point in curve.split()] == list(timing.CURVE_PAIRS)
