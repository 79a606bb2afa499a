"""A file of pairs gives the same rows in blocks of any size, and the same as when it is read as a graph."""

import warnings

import pandas as pd
import pytest

import dgl_slr as slr
from dgl_slr.io.formats import Layout
from dgl_slr.io.pairs import read_pairs
from dgl_slr.io.text import pairs, parsing

IDS = ["ann", "bob", "total", "% fat", "# 2", "#ml", "Zoé", "=a", "'=a", "source", "target"]
NETWORK = slr.as_network(list(zip(IDS, IDS[1:], strict=False)))
FILLER = [("ann", "bob")] * 12


def read(path, **layout):
    return list(
        map(tuple, pd.concat(block.ids for block in read_pairs(path, NETWORK, Layout(**layout))).to_numpy().tolist())
    )


@pytest.fixture(params=[1, 30, 2**20])
def in_blocks(request, monkeypatch):
    monkeypatch.setattr(parsing, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(pairs, "SAMPLE_ROWS", 5)


@pytest.mark.usefixtures("in_blocks")
@pytest.mark.parametrize("header", ["", "source,target\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("total,ann\n" * 3, [("total", "ann")] * 3),
        ("% fat,ann\n# 2,bob\n# a pause\n#ml,#ml\n", [("% fat", "ann"), ("# 2", "bob"), ("#ml", "#ml")]),
        ("source,target\n", [("source", "target")]),
        ("'=a,ann\n''=a,ann", [("=a", "ann"), ("'=a", "ann")]),
        ("=a,ann\n'=a,ann\n", [("=a", "ann"), ("'=a", "ann")]),
        ("Zoé,ann\n", [("Zoé", "ann")]),
    ],
)
def test_every_pair_gets_a_row(write, header, text, expected):
    content = header + "ann,bob\n" * 12 + text
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Windows-1252")
        assert read(write(content.encode("cp1252"))) == FILLER + expected


@pytest.mark.usefixtures("in_blocks")
@pytest.mark.parametrize("header", ["", "from,to,,note\n"])
def test_a_column_may_be_empty_at_first(write, header):
    path = write(header + "ann,bob,\n" * 12 + 'bob,ann,"met\n# twice"\nbob,ann,x\n')
    assert read(path) == [*FILLER, ("bob", "ann"), ("bob", "ann")]


@pytest.mark.usefixtures("in_blocks")
def test_skipped_rows_are_counted_over_all_blocks(write):
    with pytest.warns(slr.Notice, match=r"skipped 2 repeated headers \(first on line 14\)"):
        assert read(write(("from,to\n" + "ann,bob\n" * 12) * 3)) == FILLER * 3


@pytest.mark.usefixtures("in_blocks")
@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("ann,zed,x\n", "line 26 has the unknown node 'zed'"),
        ("#new,ann,x\n", "line 26 has the unknown node '#new'"),
        ('ann,bob,"open\nann,bob,x\n', "opened on line 26 is never closed"),
    ],
)
def test_a_mistake_names_its_line_in_the_file(write, last, message):
    with pytest.raises(slr.InputError, match=message):
        read(write("from,to,note\n" + 'ann,bob,"two\nlines"\n' * 12 + last))


def test_apostrophes_that_were_removed_too_early_are_an_error(write, monkeypatch):
    monkeypatch.setattr(parsing, "BLOCK_BYTES", 1)
    with pytest.raises(slr.InputError, match="has both =a and '=a"):
        read(write("'=a,ann\n=a,ann\n"))


def test_an_adjacency_list_is_no_list_of_pairs(write):
    path = write("ann,bob,total\nbob,total\n")
    with pytest.raises(slr.InputError, match="adjacency list"):
        read(path)
    assert read(path, source=0, target=1) == [("ann", "bob"), ("bob", "total")]
