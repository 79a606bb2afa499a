import os
from pathlib import Path

import pytest

import dgl_slr as slr  # On Python 3.12 this must come before any import of dgl.


@pytest.fixture(scope="session")
def data_folder():
    folder = os.environ.get("DGL_SLR_DATA")
    if not folder:
        pytest.skip("needs real data: set DGL_SLR_DATA")
    return Path(folder)


@pytest.fixture(scope="session")
def usair(data_folder):
    return slr.datasets.load("USAir")


@pytest.fixture
def write(tmp_path):
    """Writes text to a file, byte for byte, and returns its path."""

    def write(text, name="edges.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write
