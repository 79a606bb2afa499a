import io
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import karate

import dgl_slr as slr
from dgl_slr.cli.main import main

GRAPH = nx.relabel_nodes(karate(), lambda node: {0: "=boss", 1: "007"}.get(node, f"n{node}"))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds edges.csv and m.slr, and returns status, output and messages."""
    monkeypatch.chdir(tmp_path)
    nx.to_pandas_edgelist(GRAPH).to_csv("edges.csv", index=False)
    slr.SLR(steps=3).fit("edges.csv").save("m.slr")

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        return stop.value.code, *capsys.readouterr()

    return run


def table(text):
    return pd.read_csv(io.StringIO(text), dtype={"source": str, "target": str})


def test_demo(run):
    status, out, _ = run("demo -k 3")
    aucs = {
        row[0]: float(row[1]) for row in map(str.split, out.splitlines()) if row and row[0] in slr.predictors.METHODS
    }
    assert (status, list(aucs)) == (0, ["slr", "resource-allocation"])
    assert min(aucs.values()) > 0.85
    assert "source" in out


def test_fit_then_recommend_equals_recommend_at_once(run):
    assert run("fit edges.csv -o new.model --seed 3")[:2] == (0, "")
    status, out, messages = run("recommend edges.csv -k 5 --seed 3")
    assert (status, len(table(out))) == (0, 5)
    assert "34 nodes and 78 undirected links" in messages
    assert run("recommend new.model -k 5")[1] == out


def test_no_train_gives_the_scores_of_the_pretrained_weights(run):
    expected = slr.SLR(steps=0).fit("edges.csv").recommend(k=3)
    assert run("fit edges.csv --no-train -o quick.slr")[0] == 0
    for command in ("recommend edges.csv --no-train -k 3", "recommend quick.slr -k 3"):
        assert np.allclose(table(run(command)[1])["score"], expected["score"], atol=1e-4)
    for command in ("doubtful edges.csv", "explain edges.csv n2 n30", "evaluate edges.csv --methods slr,gae:steps=2"):
        assert run(f"{command} --no-train")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("m.slr", "--no-train is for a graph, but m.slr is a fitted model"),
        ("edges.csv --method gae", "--no-train is for slr"),
        ("edges.csv --method slr:steps=5", "--no-train is for slr"),
        ("edges.csv --method slr:hidden_feats=8", "--no-train is for slr"),
    ],
)
def test_no_train_is_refused_where_something_would_be_trained(run, arguments, message):
    status, _, errors = run(f"recommend {arguments} --no-train")
    assert status == 2
    assert message in errors


def test_recommended_links_can_be_fed_back(run, tmp_path):
    assert run("recommend m.slr --node =boss --node 007 -k 2 -o top.csv")[:2] == (0, "")
    top, again = table((tmp_path / "top.csv").read_text()), table(run("predict m.slr top.csv")[1])
    assert top["source"].tolist() == ["'=boss", "'=boss", "007", "007"]
    assert again.pop("input_score").equals(top["score"])
    pd.testing.assert_frame_equal(again, top, atol=1e-5)


def test_each_and_among(run):
    result = table(run("recommend m.slr --each -k 1 --among n16 --among n26")[1])
    assert (len(result), set(result["target"])) == (34, {"n16", "n26"})


@pytest.mark.parametrize("header", ["", "source,target\n", "left,right\n", "Pairs to check\n\na,b\n"])
def test_predict_keeps_rows_and_order(run, write, header):
    write(header + "n5,n9\n007,n2\nn5,n9\n", "pairs.csv")
    result = table(run("predict m.slr pairs.csv")[1])
    assert result["target"].tolist() == ["n9", "n2", "n9"]
    assert np.allclose(result["score"], slr.load("m.slr").predict(result), atol=1e-5)


def test_a_pair_of_known_nodes_is_never_taken_for_a_header(run, write):
    write("n5,n9,unknown\nn2,n3,1\nn3,n9,0\n", "pairs.csv")
    assert len(table(run("predict m.slr pairs.csv")[1])) == 3


def test_a_guessed_header_of_a_pair_file_is_announced(run, write):
    write("Alpha,Beta\nn2,n3\n", "pairs.csv")
    _, out, messages = run("predict m.slr pairs.csv")
    assert len(table(out)) == 1
    assert "took line 1 (Alpha, Beta) as the header" in messages


def test_a_misspelt_id_in_a_pair_file_gets_a_suggestion(run, write):
    write("N2,n3\n", "pairs.csv")
    assert "Did you mean 'n2'?" in run("predict m.slr pairs.csv")[2]


def test_the_report_orders_its_precisions_by_the_length_of_the_list(run, write):
    write("".join(f"n{node},n{node + step}\n" for node in range(30) for step in (1, 2)), "chain.csv")
    run("evaluate chain.csv --methods katz --top 20 --report r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert page.index("Precision@10<") < page.index("Precision@20<") < page.index("Precision@100<")


def test_explain_takes_a_negative_id(run, write):
    write("-5,1\n1,2\n2,3\n-5,3\n", "signed.csv")
    status, out, _ = run("explain signed.csv -5 2 --method common-neighbors")
    assert (status, out.startswith("-5 and 2 score 2")) == (0, True)


def test_predict_on_a_grown_graph(run, write, tmp_path):
    write((tmp_path / "edges.csv").read_text() + "new,n3\n", "grown.csv")
    write("new,n2\n", "pairs.csv")
    assert "line 1 has the unknown node 'new'" in run("predict m.slr pairs.csv")[2]
    assert len(table(run("predict m.slr pairs.csv --graph grown.csv")[1])) == 1


def test_a_dash_is_standard_output(run):
    command = "recommend edges.csv --method adamic-adar"
    assert run(f"{command} -o -") == run(command)


def test_evaluate(run):
    status, out, _ = run("evaluate edges.csv --methods adamic-adar --test 0.3 --seed 2")
    split = slr.split_links("edges.csv", val=0, test=0.3, seed=2)
    expected = slr.evaluate(slr.make_predictor("adamic-adar").fit(split.train), split)
    assert (status, table(out)["auc"].item()) == (0, round(expected["auc"], 4))


def test_kinds_features_and_answers(run, write, tmp_path):
    write(
        "from;to;calls;day\n" + "".join(f"{u};{v};{i},5;{i % 28 + 1}.3.2020\n" for i, (u, v) in enumerate(GRAPH.edges)),
        "calls.csv",
    )
    write("id,team\n" + "".join(f"{node},t{i % 3}\n" for i, node in enumerate(GRAPH)), "teams.csv")
    options = "--directed --weight calls --time day --features teams.csv"
    assert run(f"fit calls.csv {options} --method slr:steps=3 --calibrate -o k.slr")[0] == 0
    assert "directed, weighted, timed" in run("info k.slr")[1]
    assert run("recommend k.slr --probability -o top.graphml")[0] == 0
    written = nx.read_graphml(tmp_path / "top.graphml")
    assert written.is_directed()
    assert all(0 < chance < 1 for *_, chance in written.edges(data="probability"))
    assert len(table(run("doubtful k.slr -k 4")[1])) == 4
    assert "=boss and n33 score" in run("explain m.slr =boss n33 --plot why.svg")[1]
    assert "n33" in (tmp_path / "why.svg").read_text(encoding="utf-8")
    assert run("evaluate edges.csv --methods katz --negatives hard --per-link 8 --report r.html")[0] == 0
    assert "<title>Link prediction: edges.csv" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_probabilities_are_the_library_s(run, write):
    write("n5,n9\nn5,n5\n", "pairs.csv")
    model = slr.make_predictor("katz").fit("edges.csv")
    model.save("katz.slr")
    for command in ("recommend katz.slr", "predict katz.slr pairs.csv"):
        result = table(run(f"{command} --base-rate 0.2")[1]).replace("'=boss", "=boss")
        assert np.allclose(result["probability"], model.predict_proba(result, base_rate=0.2))
    assert result["probability"].tolist()[1] == 0


def test_encoding_decimal_mark_and_day_order(run, write):
    write("from;to;calls;day\nDvořák;b;1,200;01/02/2020\nb;c;2;02/01/2020\nc;d;3;03/01/2020\n".encode("cp1250"))
    write("id;size\nDvořák;1,200\nb;2\nc;3\nd;4\n".encode("cp1250"), "sizes.csv")
    options = "--weight calls --time day --encoding cp1250 --decimal , --dayfirst --features sizes.csv"
    status, _, messages = run(f"fit edges.csv {options} --method slr:steps=0 -o k.slr")
    assert status == 0, messages
    assert "holds the graph, its ids and its features" in messages
    assert "no row of features" not in messages
    network = slr.load("k.slr").network
    assert network.pair_labels(network.links.ends).tolist() == [["b", "c"], ["c", "d"], ["Dvořák", "b"]]
    assert network.links.weight.tolist() == [2, 3, 1.2]
    write("Dvořák,d\n".encode("cp1250"), "pairs.csv")
    assert table(run("predict k.slr pairs.csv --encoding cp1250")[1])["source"].tolist() == ["Dvořák"]


def test_info(run):
    assert "resource-allocation" in run("info")[1]
    assert "SLR(" in run("info m.slr")[1]
    assert "78" in run("info edges.csv")[1]


def test_a_data_set_by_name(data_folder, run):
    assert "2126" in run("info usair")[1]


def test_what_was_read_is_one_line(run, write):
    write("a,b\nb,c\nb,a\n", "dirty.csv")
    assert run("info dirty.csv")[2].splitlines()[0].endswith("merged 1 repeated edge (line 3).")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("recommend none.csv", "no such file"),
        ("recommend m.slr --node zed -o out.csv", "unknown node 'zed'"),
        ("recommend edges.csv -k 0", "-k"),
        ("recommend edges.csv --method magic", "must be one of slr"),
        ("recommend edges.csv --device tpu", "auto, cpu"),
        ("recommend edges.csv -o edges.csv", "also an input"),
        ("fit edges.csv -o nowhere/m.slr", "does not exist"),
        ("evaluate edges.csv --report edges.csv", "also an input"),
        ("evaluate edges.csv --report out.csv -o ./out.csv", "two outputs"),
        ("info edges.csv --weight calls --no-weight", "not both"),
        ("fit edges.csv", "--output"),
        ("predict edges.csv edges.csv", "not a dgl_slr model"),
        ("evaluate edges.csv --test 20", "share"),
        ("recommend edges.csv -o out.xlsx", "the formats are"),
        ("recommend m.slr --directed", "fitted model"),
        ("recommend m.slr --base-rate 5", "below 1"),
        ("explain edges.csv n3 zed", "unknown node 'zed'"),
        ("benchmark edges.csv --methods sael", "one of slr"),
        ("frobnicate", "No such command"),
    ],
)
def test_a_mistake_is_one_line_and_status_2_and_writes_nothing(run, tmp_path, command, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, messages = run(command)
    errors = [line for line in messages.splitlines() if not line.startswith("Read ")]
    assert (status, out, len(errors)) == (2, "", 1)
    assert message in errors[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
