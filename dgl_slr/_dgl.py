"""Everything that DGL needs in order to import. Other modules take `dgl` from `import_dgl`."""

from __future__ import annotations

import functools
import importlib
import os
import sys
import warnings
from importlib import metadata, util
from pathlib import Path
from types import ModuleType
from typing import Any

GOOD_VERSIONS = "dgl==2.1.0 torch==2.13.0" if sys.version_info >= (3, 12) else "dgl==1.1.3 torch==2.13.0"


def _graphbolt_is_unloadable() -> bool:
    """DGL 2.0 to 2.2 import GraphBolt, which needs a library built for this exact torch, and old torchdata."""
    try:
        if not metadata.version("dgl").startswith(("2.0.", "2.1.", "2.2.")):
            return False
        torch_version = metadata.version("torch").partition("+")[0]
        files = metadata.distribution("dgl").locate_file("dgl/graphbolt")
        built = any(Path(str(files)).glob(f"*graphbolt_pytorch_{torch_version}.*"))
        torchdata = util.find_spec("torchdata")
        return not (built and torchdata and (Path(torchdata.origin or "").parent / "datapipes").is_dir())
    except metadata.PackageNotFoundError:
        return False


def prepare() -> None:
    """Make a later `import dgl` work, without importing it now."""
    # Without a backend, DGL's first import prints to standard output and writes to the home folder.
    os.environ.setdefault("DGLBACKEND", "pytorch")
    if "dgl" not in sys.modules and _graphbolt_is_unloadable():
        sys.modules.setdefault("dgl.graphbolt", ModuleType("dgl.graphbolt"))


@functools.cache
def import_dgl() -> ModuleType:
    """Import DGL, or raise an ImportError of one line that names versions which work together."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SyntaxWarning)  # DGL's docstrings, when Python 3.12 compiles them.
            return importlib.import_module("dgl")
    except Exception as error:  # A mismatched build fails in many ways: OSError, AttributeError and more.
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:120]
        raise ImportError(f"DGL does not import ({cause}). This pair works: pip install {GOOD_VERSIONS}") from error


@functools.cache
def dgl_runs_on(device: Any) -> bool:
    """Whether a DGLGraph can move to this torch device. PyPI's wheels are built for the CPU alone."""
    dgl = import_dgl()
    try:
        return device.type == "cpu" or (device.type == "cuda" and dgl.graph(([0], [0])).to(device).num_edges() == 1)
    except dgl.DGLError:
        return False
