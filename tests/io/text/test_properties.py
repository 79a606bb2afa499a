"""Seeded random tables and texts, against what must hold for all of them."""

import contextlib
import cProfile
import csv
import io
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import dgl_slr as slr
from dgl_slr.io.formats import Layout
from dgl_slr.io.pairs import read_pairs
from dgl_slr.io.text import parsing
from dgl_slr.io.text.cells import Cells

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

WORDS = ["source", "target", "score", "total", "Total", "NA", "007", "7", "7.0", "-5", "0", "1", "---", "sep=;", "Zoë"]
PIECES = [*"#%\"',;|\t =+-@\\{}.:", "a", "b", "1", "é", "語", "# ", "% "]


def random_text(rng, pieces, longest=5):
    return "".join(rng.choices(pieces, k=rng.randint(1, longest)))


def random_links(rng):
    """Distinct directed links between awkward ids, with a score and a remark for each."""
    ids = sorted({rng.choice([rng.choice(WORDS), random_text(rng, PIECES).strip() or "x"]) for _ in range(12)})
    pairs = rng.sample([(u, v) for u in ids for v in ids if u != v], k=rng.randint(1, 15))
    table = pd.DataFrame(pairs, columns=["source", "target"])
    table["score"] = [rng.choice([rng.random(), round(rng.uniform(1, 9), 3), 1e-9, 1200.0]) for _ in pairs]
    table["remark"] = [random_text(rng, [*PIECES, "\n", "\n# "]) for _ in pairs]
    return table.iloc[:, : rng.randint(2, 4)]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv"])
def test_any_table_that_we_write_reads_back_the_same(tmp_path, name):
    for seed in range(100):
        table = random_links(random.Random(seed))
        slr.write_table(table, tmp_path / name)
        network = slr.read_graph(tmp_path / name, directed=True, weight="score" if "score" in table else None)
        assert network.pair_labels(network.links.ends).tolist() == table.iloc[:, :2].to_numpy().tolist(), seed
        if "score" in table:
            assert network.links.weight.tolist() == table["score"].tolist(), seed


def test_any_pairs_that_we_write_stream_back_the_same(tmp_path, monkeypatch):
    for seed in range(60):
        rng = random.Random(seed)
        table = random_links(rng)
        slr.write_table(table, tmp_path / "t.csv")
        monkeypatch.setattr(parsing, "BLOCK_BYTES", rng.choice([1, 40, 2**20]))
        network = slr.as_network(table.iloc[:, :2], directed=True)
        streamed = pd.concat(block.ids for block in read_pairs(tmp_path / "t.csv", network, Layout()))
        assert streamed.to_numpy().tolist() == table.iloc[:, :2].to_numpy().tolist(), seed


@pytest.mark.parametrize("sep", [",", "\t", " "])
def test_rows_and_lines_are_those_of_the_csv_module_wherever_the_blocks_end(monkeypatch, sep):
    for seed in range(100):
        rng = random.Random(seed)
        pieces = ["a", "b", "#", ",", " ", *rng.choice([[], ['"', "\n"]])]
        out = io.StringIO()
        writer = csv.writer(out, delimiter=sep, lineterminator="\n")
        rows = [["x", *(random_text(rng, pieces).strip() or "y" for _ in range(rng.randint(0, 3)))] for _ in range(8)]
        lines = []
        for row in rows:
            out.write("\n" * rng.randint(0, 1))
            lines.append(out.getvalue().count("\n") + 1)
            writer.writerow(row)
        monkeypatch.setattr(parsing, "BLOCK_BYTES", rng.choice([1, 9, 2**20]))
        content = out.getvalue().replace("\n", rng.choice(["\n", "\r\n", "\r"])).encode()
        read = Cells.from_text(content, sep, None).rows
        assert ([read.row(at) for at in range(len(read))], read.lines.tolist()) == (rows, lines), seed


def test_any_text_gives_a_result_or_an_input_error(write):
    network = slr.as_network([("a", "b"), ("b", "1")])
    readers = [
        slr.read_graph,
        slr.read_features,
        lambda path: slr.read_graph(path, format="adjlist"),
        lambda path: list(read_pairs(path, network, Layout())),
    ]
    outcomes = set()
    for seed in range(100):
        rng = random.Random(seed)
        path = write(random_text(rng, [*rng.sample(PIECES + WORDS, 5), "a", "1", rng.choice(", \t"), "\n"], 40))
        for read in readers:
            try:
                read(path)
                outcomes.add("result")
            except slr.InputError:
                outcomes.add("error")
    assert outcomes == {"result", "error"}


def repeated(unit):
    return lambda n: unit * n + "\n1 2\n2 3\n"


SHAPES = {
    **{f"a line of {unit!r}": repeated(unit) for unit in [*"%#\"{ 1,'<", "a1", "1,", "1 ", ' "', "#a,", "a_1,", "\r"]},
    **{f"lines of {unit!r}": repeated(unit) for unit in ["#\n", "#a,b\n", '"\n', "from,to\n", "'=a,b\n", "Creator\n"]},
    "a long id": lambda n: f"user{'1' * n}x1,user{'1' * n}x2\na,b\n",
    "a long weight": lambda n: f"from,to,weight\na,b,{'1' * n}x\n",
    "one long row": lambda n: "1 2\n" * n + "1 " * n,
    "a long header": lambda n: ",".join(f"a_1_{i},a_2_{i}" for i in range(n // 10)) + "\n" + "1,2\n" * (n // 10),
    "an open quote": lambda n: 'a,"b\n' + "c,d\n" * n,
}


def calls(read, path):
    """How many functions of Python or C are called, which unlike the time is the same on any machine."""
    with cProfile.Profile() as profile, contextlib.suppress(slr.InputError):
        read(path)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("shape", SHAPES)
def test_the_work_is_at_most_linear_in_the_input(write, shape):
    for read in (slr.read_graph, slr.read_features):
        small, large = (calls(read, write(SHAPES[shape](n))) for n in (300, 1200))
        assert large < 5 * small


def test_no_input_hangs_inside_a_single_call(write):
    """Counting calls misses a regular expression that backtracks. At this size that would take hours, not seconds."""
    paths = [write(make(200_000), f"{number}.txt") for number, make in enumerate(SHAPES.values())]
    program = (
        "import contextlib, sys, dgl_slr as slr\n"
        "for path in sys.argv[1:]:\n"
        "    with contextlib.suppress(slr.InputError):\n"
        "        slr.read_graph(path)\n"
    )
    assert subprocess.run([sys.executable, "-W", "ignore", "-c", program, *paths], timeout=600).returncode == 0


@pytest.mark.parametrize("cells", [["1.5", "2", ""], ["1,5", "2", "NA"], ["red", "blue", "-"]])
def test_a_column_of_features_costs_few_calls(write, cells):
    def table(width):
        rows = [["id", *(f"x{column}" for column in range(width))]]
        rows += [[f"n{row}", *np.roll(cells * width, row)[:width]] for row in range(4)]
        return write("".join(";".join(row) + "\n" for row in rows))

    slr.read_features(table(3))
    assert calls(slr.read_features, table(1100)) - calls(slr.read_features, table(100)) < 100 * 1000
