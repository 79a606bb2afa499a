"""Compressed files, zip archives and folders of parts."""

import bz2
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pytest

import dgl_slr as slr
from dgl_slr.io.formats import Layout, opening
from dgl_slr.io.pairs import read_pairs

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

EDGES = b"source,target\na,b\nb,c\n"
NODES = b"id,age\na,1\nb,2\nc,3\n"
SIF = b"a pp b\nb pp c\n"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def pairs_of(network):
    return network.pair_labels(network.links.ends).tolist()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.csv.bz2", bz2.compress(EDGES)),
        ("g.sif.xz", lzma.compress(SIF)),
        ("download", lzma.compress(EDGES)),
        ("download", zipped({"data/": b"", "data/g.csv": EDGES, "README.txt": b"x", "__MACOSX/data/._g.csv": b"x"})),
        ("g.zip", zipped({"g.txt": b"About it", "g.sif": SIF})),
        ("g.zip", zipped({"g_nodes.csv": NODES, "g_edges.csv.gz": gzip.compress(EDGES)})),
    ],
    ids=range(6),
)
def test_a_packed_graph(write, name, content):
    assert pairs_of(slr.read_graph(write(content, name))) == [["a", "b"], ["b", "c"]]


def test_of_several_members_one_must_be_chosen(write):
    path = write(zipped({"people.csv": NODES, "calls.csv": EDGES}), "g.zip")
    with pytest.raises(slr.InputError, match="'people.csv', 'calls.csv'.*sheet="):
        slr.read_graph(path)
    assert slr.read_graph(path, sheet="calls.csv").num_links == 2
    assert slr.read_features(path, sheet="people.csv")["age"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress, lambda content: zipped({"g.csv": content})])
def test_a_cut_off_or_oversized_archive_is_refused(write, monkeypatch, pack):
    with pytest.raises(slr.InputError, match="cannot (be )?read"):
        slr.read_graph(write(pack(EDGES)[:-12]))
    monkeypatch.setattr(opening, "free_bytes", lambda: 2**20)
    with pytest.raises(slr.InputError, match="a quarter of the free memory"):
        slr.read_graph(write(pack(b"a,b\n" * 2**17)))


@pytest.fixture
def parts(tmp_path):
    folder = tmp_path / "links.parquet"
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for number, link in enumerate([("a", "b"), ("b", "c")]):
        pd.DataFrame([link], columns=["source", "target"]).to_parquet(folder / f"part-{number}.parquet")
    return folder


def test_a_folder_of_parquet_parts(parts):
    assert pairs_of(slr.read_graph(parts)) == [["a", "b"], ["b", "c"]]


def test_pairs_from_a_folder_or_an_archive(parts, write):
    network = slr.read_graph(write(EDGES))
    for path in (parts, write(zipped({"p.csv": EDGES}), "p.zip"), write(bz2.compress(EDGES), "p.csv.bz2")):
        assert next(read_pairs(path, network, Layout())).ids.to_numpy().tolist() == [["a", "b"], ["b", "c"]]
