"""Living with the DGL that each system has, or with none."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from dgl_slr import _dgl


@pytest.mark.parametrize(
    ("python", "platform", "advice"),
    [
        ((3, 10), "linux", "dgl==1.1.3"),
        ((3, 11), "darwin", "dgl==1.1.3"),
        ((3, 11), "win32", "dgl==1.1.2"),
        ((3, 12), "linux", "dgl==2.1.0"),
        ((3, 12), "darwin", "dgl==2.2.0"),
        ((3, 12), "win32", "dgl==2.2.1"),
        ((3, 13), "linux", "use Python 3.10 to 3.12"),
    ],
)
def test_the_advice_names_a_version_that_exists(monkeypatch, python, platform, advice):
    monkeypatch.setattr(_dgl, "sys", SimpleNamespace(version_info=python, platform=platform))
    assert advice in _dgl.install_advice()


def test_the_main_job_needs_no_dgl(tmp_path):
    (tmp_path / "dgl.py").write_text("raise ImportError")
    code = (
        "import dgl_slr as slr;"
        "model = slr.SLR(steps=0).fit([(node, (node + 1) % 9) for node in range(9)]);"
        "print(len(model.recommend(k=3))); model.network.graph"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path)
    assert result.stdout == "3\n", result.stderr
    assert _dgl.install_advice() in result.stderr


def test_every_public_name_imports_without_dgl():
    code = (
        "import sys; sys.modules['dgl'] = None;"
        "from dgl_slr import *;"
        "transform = transforms.EdgeLapPE(2); print('built'); transform(as_network([(0, 1), (1, 2)]))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "built\n", result.stderr
    assert _dgl.install_advice() in result.stderr
