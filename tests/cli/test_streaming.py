"""`predict` on a pair file of many blocks."""

import gzip
import signal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import karate

import dgl_slr as slr
from dgl_slr.cli.main import main
from dgl_slr.io import stream
from dgl_slr.io.text import parsing

PAIRS = pd.DataFrame(np.random.default_rng(0).integers(34, size=(3000, 2)), columns=["a", "b"]).map("n{}".format)
TEXT = PAIRS.to_csv(index=False)


@pytest.fixture
def predict(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parsing, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(stream, "PARQUET_BLOCK_ROWS", 200)
    slr.make_predictor("adamic-adar").fit(nx.relabel_nodes(karate(), "n{}".format)).save("m.slr")

    def predict(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["predict", "m.slr", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return predict


FILES = {
    "plain.csv": TEXT,
    "bare.txt": PAIRS.to_csv(index=False, header=False, sep=" "),
    "titled.csv": ("﻿My pairs\n\n# made today\n" + TEXT.replace(",", ";")).replace("\n", "\r\n"),
    "joined.csv": PAIRS[:1500].to_csv(index=False) + "\n" + PAIRS[1500:].to_csv(index=False),
    "notes.csv": PAIRS.assign(note="two\nlines").set_axis(["source", "target", "note"], axis=1).to_csv(index=False),
    "packed.csv.gz": gzip.compress(TEXT.encode()),
    "table.parquet": PAIRS.to_parquet(compression=None, use_dictionary=False),
    "indexed.parquet": PAIRS.set_index("a").to_parquet(compression=None, use_dictionary=False),
    "filtered.parquet": PAIRS.set_axis(np.arange(3000) ** 2).to_parquet(compression=None, use_dictionary=False),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("output", ["out.csv.gz", "out.parquet"])
def test_every_row_is_scored_in_order(predict, write, monkeypatch, name, output):
    sizes, score = [], slr.Predictor._score_together
    monkeypatch.setattr(slr.Predictor, "_score_together", lambda *a, **k: sizes.append(len(a[2])) or score(*a, **k))
    assert predict(write(FILES[name], name), "-o", output)[0] == 0
    assert max(sizes) < 600
    table = pd.read_parquet(output) if output.endswith("parquet") else pd.read_csv(output)
    assert table[["source", "target"]].to_numpy().tolist() == PAIRS.to_numpy().tolist()
    assert np.allclose(table["score"], slr.load("m.slr").predict(PAIRS))


@pytest.mark.parametrize(
    ("row", "message"), [("n1,zed", "line 3002 has the unknown node 'zed'"), ("n1,n2,n3,n4", "line 3002 has more")]
)
def test_a_late_mistake_names_its_line_and_leaves_no_output(predict, write, tmp_path, row, message):
    path, old = write(f"{TEXT}{row}\nn1,n2\n"), write("old", "out.csv")
    for more in ([], ["-o", old]):
        status, out, error = predict(path, *more)
        assert (status, out) == (2, "")
        assert message in error
    assert old.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 3


def test_a_terminated_run_leaves_no_file(predict, write, tmp_path, monkeypatch):
    monkeypatch.setattr(slr.Predictor, "_score_together", lambda *a, **k: signal.raise_signal(signal.SIGTERM))
    assert predict(write(TEXT), "-o", "out.csv")[0] == 143
    assert len(list(tmp_path.iterdir())) == 2
