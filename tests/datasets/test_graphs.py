import functools
import hashlib
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import networkx as nx
import pytest
import scipy.io
from helpers import BRIDGE, named_links, pair_set

import dgl_slr as slr
from dgl_slr.datasets import graphs

# Table 2 of the SLRGNN paper.
SIZES = {
    "BUP": (105, 441), "Celegans": (297, 2148), "USAir": (332, 2126), "SMG": (1024, 4916), "EML": (1133, 5451),
    "NSC": (1461, 2742), "YST": (2284, 6646), "Power": (4941, 6594), "KHN": (3772, 12718), "ADV": (5155, 39285),
    "LDG": (8324, 41532), "HPD": (8756, 32331), "GRQ": (5241, 14484), "ZWL": (6651, 54182),
}  # fmt: skip


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A local server whose BUP.mat is a small graph of our own. Yields that file."""
    path = tmp_path / "site" / "BUP.mat"
    path.parent.mkdir()
    scipy.io.savemat(path, {"net": nx.to_scipy_sparse_array(nx.Graph(BRIDGE), dtype=float)})
    server = HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=path.parent))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(graphs, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setitem(graphs.SHA256, "BUP", hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.delenv("DGL_SLR_DATA", raising=False)
    monkeypatch.setenv("DGL_SLR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield path
    server.shutdown()
    server.server_close()


def test_a_download_is_cached(served):
    assert named_links(slr.datasets.load("bup")) == pair_set(BRIDGE)
    served.unlink()
    assert slr.datasets.load("BUP").num_links == 7


def test_a_wrong_download_is_discarded(served, tmp_path):
    served.write_bytes(b"something else")
    with pytest.raises(OSError, match="wrong checksum"):
        slr.datasets.load("BUP")
    assert not list((tmp_path / "cache").iterdir())


def test_a_failed_download_says_how_to_work_offline(served):
    with pytest.raises(OSError, match="DGL_SLR_DATA"):
        slr.datasets.load("USAir")


def test_a_local_folder(served):
    assert slr.datasets.load("BUP", folder=served.parent).num_links == 7
    with pytest.raises(slr.InputError, match="USAir.mat is not in"):
        slr.datasets.load("USAir", folder=served.parent)
    served.write_bytes(b"something else")
    with pytest.raises(slr.InputError, match="checksum differs"):
        slr.datasets.load("BUP", folder=served.parent)


def test_an_unknown_name_lists_the_known():
    with pytest.raises(slr.InputError, match="BUP, Celegans.*got 'Cora'"):
        slr.datasets.load("Cora")


@pytest.mark.parametrize("name", slr.datasets.NAMES)
def test_sizes_are_the_papers(data_folder, name):
    network = slr.datasets.load(name)
    assert (network.num_nodes, network.num_links) == SIZES[name]
