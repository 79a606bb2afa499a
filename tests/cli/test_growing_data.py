"""`update`, the options on features, and what `predict` keeps of its file."""

import io
from pathlib import Path

import pandas as pd
import pytest

import dgl_slr as slr
from dgl_slr.cli.main import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds likes.csv, films.csv and m.slr, and returns status, output and messages."""
    monkeypatch.chdir(tmp_path)
    Path("likes.csv").write_text("userId,movieId\n1,1\n1,2\n2,2\n2,3\n3,3\n")
    Path("films.csv").write_text("title,code,genres\n=Up,1,a|b\nHeat,2,a|c\nJaws,3,b|c\nBig,4,a\n")

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        return stop.value.code, *capsys.readouterr()

    assert run("fit likes.csv -o m.slr --method katz")[0] == 0
    return run


def table(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def test_update_adds_to_the_model(run):
    Path("new.csv").write_text("movieId,userId\n3,1\n4,4\n")
    status, _, messages = run("update m.slr new.csv -o grown.slr")
    assert status == 0
    assert "Added 2 nodes and 2 links" in messages
    assert slr.load("m.slr").network.num_links == 5
    assert table(run("recommend grown.slr --node 1")[1])["target"].tolist() == ["4"]
    assert run("update m.slr new.csv")[0] == 0
    assert Path("m.slr").read_bytes() == Path("grown.slr").read_bytes()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("update m.slr", "give a file of new links"),
        ("update m.slr bad.csv", "line 3 has no node"),
        ("update m.slr likes.csv --repeats", "this one is bipartite, repeating"),
        ("update m.slr likes.csv -o likes.csv", "likes.csv"),
        ("recommend m.slr --names title", "--names describes the file given with --features"),
        ("recommend likes.csv --features films.csv --features-id code", "on both sides.*--features-side"),
        ("recommend likes.csv --features films.csv --features-side cars", "--features-side must be one of"),
    ],
)
def test_a_mistake_leaves_the_model_as_it_was(run, command, message):
    Path("bad.csv").write_text("userId,movieId\n1,3\n2,\n")
    before = Path("m.slr").read_bytes()
    status, _, messages = run(command)
    assert status == 2
    assert pd.Series([messages]).str.contains(message)[0]
    assert Path("m.slr").read_bytes() == before


def test_a_graph_of_only_new_links_gets_a_note(run):
    Path("new.csv").write_text("userId,movieId\n1,3\n3,2\n")
    assert "dgl-slr update" in run("recommend m.slr --graph new.csv")[2]


def test_names_are_shown_and_saved(run):
    options = "--features films.csv --features-id code --features-side movieId --names title"
    assert table(run(f"recommend m.slr --node 2 {options}")[1])["target_name"].tolist() == ["'=Up"]
    status, _, messages = run(f"fit likes.csv -o named.slr --no-train {options}")
    assert (status, "1 node without a link" in messages) == (0, True)
    assert sorted(table(run("recommend named.slr --node 1")[1])["target_name"]) == ["Big", "Jaws"]
    assert run(f"update m.slr {options}")[0] == 0
    assert table(run("recommend m.slr --node 1")[1])["target_name"].tolist() == ["Jaws"]


def test_predict_keeps_other_columns_sorts_and_marks_unknown_ids(run):
    Path("pairs.csv").write_text("note,userId,movieId,score\n007,3,1,a\n=x,9,1,b\n,1,3,c\nz,9,9,d\n")
    assert "line 3 has the unknown node '9'" in run("predict m.slr pairs.csv")[2]
    status, out, messages = run("predict m.slr pairs.csv --keep-unknown --sort")
    assert (status, "Left 2 pairs without a score" in messages) == (0, True)
    assert table(out).drop(columns="score").to_dict("list") == {
        "source": ["1", "3", "9", "9"],
        "target": ["3", "1", "1", "9"],
        "unknown": ["", "", "source", "both"],
        "note": ["", "007", "'=x", "z"],
        "input_score": ["c", "a", "b", "d"],
    }
    scores = table(out)["score"].tolist()
    assert list(map(float, scores[:2])) == pytest.approx(slr.load("m.slr").predict([(1, 3), (3, 1)]))
    assert scores[2:] == ["", ""]


@pytest.mark.parametrize("rows", ["", "8,9\n"])
def test_a_file_without_a_known_pair(run, rows):
    Path("pairs.csv").write_text(f"userId,movieId\n{rows}")
    assert run("predict m.slr pairs.csv --keep-unknown -o out.parquet")[0] == 0
    assert pd.read_parquet("out.parquet")["unknown"].tolist() == ["both"] * bool(rows)


def test_the_ends_of_pairs_are_in_the_columns_of_the_fit(run):
    Path("pairs.csv").write_text("movieId,userId\n1,3\n")
    assert run("predict m.slr pairs.csv")[1].splitlines()[1].startswith("3,1,")
