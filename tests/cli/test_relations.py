"""The commands on a graph with relations."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import dgl

import dgl_slr as slr
from dgl_slr.cli.main import main
from dgl_slr.comparison import runs
from dgl_slr.comparison.measure import measure

READ = "facts.tsv --relation 1 --directed --method typed-paths:examples=20"
FACTS = [(f"n{node}", name, f"n{node + step}") for node in range(30) for name, step in [("next", 1), ("skips", 2)]]
FACTS.remove(("n5", "skips", "n7"))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds facts.tsv and m.slr, and returns status, output and messages."""
    monkeypatch.chdir(tmp_path)
    Path("facts.tsv").write_text("".join("\t".join(fact) + "\n" for fact in FACTS))

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        return stop.value.code, *capsys.readouterr()

    assert run(f"fit {READ} -o m.slr")[0] == 0
    return run


def table(result):
    status, out, err = result
    assert status == 0, err
    return pd.read_csv(io.StringIO(out))


@pytest.mark.parametrize(
    "command",
    [
        f"{READ} --as skips --node n5",
        "m.slr --relation skips --node n7 --incoming",
        "m.slr --graph facts.tsv --node n5",
    ],
)
def test_recommend(run, command):
    assert table(run(f"recommend {command} -k 1")).iloc[0, :3].tolist() == ["n5", "n7", "skips"]


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("n5,n7\nn1,n9\n", "--as skips"),
        ("n5,n7\nn1,n9\n", "--relation skips"),
        ("n5\tskips\tn7\nn1\tskips\tn9\n", ""),
        ("n5,n7,skips\nn1,n9,skips\n", "--probability"),
        ("source,target,relation,score\nn5,n7,skips,1\nn1,n9,skips,2\n", ""),
        ("head,relation,tail\nn5,next,n7\nn1,next,n9\n", "--as skips"),
    ],
)
def test_predict_and_classify(run, text, option):
    Path("pairs.txt").write_text(text)
    model = slr.load("m.slr")
    pairs = [("n5", "n7"), ("n1", "n9")]
    scored = table(run(f"predict m.slr pairs.txt {option}"))
    assert scored.iloc[:, :3].to_numpy().tolist() == [[*pair, "skips"] for pair in pairs]
    assert scored["score"].tolist() == pytest.approx(model.predict(pairs, relation="skips"))
    classified = table(run("classify m.slr pairs.txt"))
    assert list(classified)[:4] == ["source", "target", "next", "skips"]
    assert classified["skips"].tolist() == pytest.approx(model.classify(pairs)["skips"].tolist())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict m.slr pairs.csv", "name one with --as: 'next', 'skips'"),
        ("predict m.slr triples.csv", "line 2 has the unknown relation 'hops'. The relations are 'next', 'skips'"),
        (f"recommend {READ} --as hops", "unknown relation 'hops'"),
        ("explain m.slr n5 n7", "name one with relation= (--as)"),
        ("evaluate pairs.csv --by-relation", "--by-relation needs a graph with relations"),
    ],
)
def test_mistakes(run, command, message):
    Path("pairs.csv").write_text("n5,n7\nn7,n9\n")
    Path("triples.csv").write_text("n5,n7,skips\nn1,n9,hops\n")
    status, out, err = run(command)
    assert (status, out) == (2, "")
    assert message in err


def test_explain_doubtful_and_info(run):
    assert "next ->" in run("explain m.slr n5 n7 --as skips")[1]
    assert list(table(run("doubtful m.slr"))) == ["source", "target", "relation", "score"]
    assert "'next', 'skips'" in run("info m.slr")[1]


def test_evaluate_with_a_report(run):
    figures = table(run(f"evaluate {READ} --test 0.2 --by-relation --report r.html"))
    assert figures["relation"].fillna("").sort_values().tolist() == ["", "next", "skips"]
    assert figures["triples"][0] == figures["triples"][1:].sum() == 12
    page = Path("r.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Each relation", "Hits@10", "skips"))


def test_compare_ranks_triples(monkeypatch):
    monkeypatch.setattr(
        runs, "run_all", lambda jobs, limits: enumerate(measure(job) | {"status": "ok"} for job in jobs)
    )
    network = slr.as_network(FACTS, relation=1, directed=True)
    run = slr.compare("typed-paths", network, seeds=1, pairs=10, progress=False).iloc[0]
    assert run["pairs_per_s"] > 0
    assert run["hits@1"] <= run["mrr"] <= 1
    assert {row["relation"] for row in json.loads(run["by_relation"])} == {"next", "skips"}


def test_classify_can_keep_pairs_with_an_unknown_node(run):
    Path("pairs.csv").write_text("source,target\nn1,zoe\nn5,n7\n")
    assert "pass --keep-unknown" in run("classify m.slr pairs.csv")[2]

    result = run("classify m.slr pairs.csv --keep-unknown")
    classified = table(result)
    expected = slr.load("m.slr").classify([("n5", "n7")])
    assert classified["unknown"][0] == "target"
    assert classified["skips"].isna().tolist() == [True, False]
    assert classified["skips"][1] == pytest.approx(expected["skips"][0])
    assert "Left 1 pair without a score" in result[2]

    Path("pairs.csv").write_text("source,target\nn1,zoe\n")
    assert table(run("classify m.slr pairs.csv --keep-unknown"))["unknown"].tolist() == ["target"]


def test_update_takes_the_output_of_recommend(run):
    assert run("recommend m.slr --node n5 --as skips -k 1 -o new.csv")[0] == 0
    assert "Added 0 nodes and 1 link" in run("update m.slr new.csv")[2]
    assert slr.load("m.slr").has_seen([("n5", "n7", "skips")]).all()


def test_typed_nodes(run):
    shop = {("user", "buys", "item"): ([0, 1, 2], [0, 1, 1]), ("user", "follows", "user"): ([0, 1], [1, 2])}
    slr.make_predictor("typed-paths").fit(dgl.heterograph(shop)).save("h.slr")
    assert "or in a command item:0" in run("recommend h.slr --node 0 --incoming")[2]
    assert table(run("recommend h.slr --node user:0 --among item:1")).iloc[:, :3].to_numpy().tolist() == [
        [0, 1, "buys"]
    ]
    assert "follows ->" in run("explain h.slr user:0 item:1 --as buys")[1]
    Path("pairs.csv").write_text("user:0,item:1\nuser:0,user:2\n")
    classified = table(run("classify h.slr pairs.csv"))
    assert classified.to_numpy().tolist() == [["user:0", "item:1", 1, 0], ["user:0", "user:2", 0, 1]]
    Path("pairs.csv").write_text("0,1\n")
    assert (
        "line 1 does not say which type the node '1' has. Write it as in item:1" in run("classify h.slr pairs.csv")[2]
    )
