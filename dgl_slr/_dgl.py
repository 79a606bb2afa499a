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

_LAST_PYTHON_WITH_DGL = (3, 12)
_GRAPHBOLT_VERSIONS = ("2.0.", "2.1.", "2.2.")  # These versions of DGL import GraphBolt whenever they are imported.
_MAX_CAUSE_LENGTH = 120  # A loader's message can list whole search paths.


def prepare() -> None:
    """Make a later `import dgl` work, without importing it now."""
    # Without a backend, DGL's first import prints to standard output and writes to the home folder.
    os.environ.setdefault("DGLBACKEND", "pytorch")
    if "dgl" not in sys.modules and _graphbolt_is_unloadable():
        # Nothing here uses GraphBolt, so an empty module can stand in for it.
        sys.modules.setdefault("dgl.graphbolt", ModuleType("dgl.graphbolt"))


def _graphbolt_is_unloadable() -> bool:
    """Whether DGL would fail on GraphBolt, which needs a library built for this exact torch, and an old torchdata."""
    try:
        dgl = metadata.distribution("dgl")
        if not dgl.version.startswith(_GRAPHBOLT_VERSIONS):
            return False
        torch_version, _, _ = metadata.version("torch").partition("+")
    except metadata.PackageNotFoundError:
        return False

    graphbolt_folder = Path(str(dgl.locate_file("dgl/graphbolt")))
    has_library = any(graphbolt_folder.glob(f"*graphbolt_pytorch_{torch_version}.*"))
    return not (has_library and _has_datapipes())


def _has_datapipes() -> bool:
    """Whether a torchdata is installed that still has `datapipes`. It is not imported, since that would load torch."""
    torchdata = util.find_spec("torchdata")
    if torchdata is None:
        return False
    return (Path(torchdata.origin or "").parent / "datapipes").is_dir()


def install_advice() -> str:
    """Say in one sentence how to get a DGL that works. PyPI has other versions for each system and each Python."""
    python = sys.version_info[:2]
    if python > _LAST_PYTHON_WITH_DGL:
        return (
            f"PyPI has no DGL for Python {python[0]}.{python[1]}, so use Python 3.10 to 3.12 for this; "
            "fitting and recommending work without DGL"
        )
    if python == _LAST_PYTHON_WITH_DGL:
        version = {"win32": "2.2.1", "darwin": "2.2.0"}.get(sys.platform, "2.1.0")
    else:
        version = "1.1.2" if sys.platform == "win32" else "1.1.3"
    return f"Install the version for this system and Python: pip install dgl=={version}"


@functools.cache
def import_dgl() -> ModuleType:
    """Import DGL.

    Returns
    -------
    module

    Raises
    ------
    ImportError
        If DGL fails to import in any way. The message is one line, and says which DGL or which Python to use.

    Examples
    --------
    >>> import_dgl().graph(([0], [1])).num_edges()
    1
    """
    try:
        with warnings.catch_warnings():
            # Python 3.12 warns about DGL's docstrings when it compiles them.
            warnings.simplefilter("ignore", SyntaxWarning)
            return importlib.import_module("dgl")
    except Exception as error:  # A mismatched build fails in many ways: OSError, AttributeError and more.
        first_line = f"{type(error).__name__}: {error}".splitlines()[0]
        cause = first_line[:_MAX_CAUSE_LENGTH]
        raise ImportError(f"DGL does not import ({cause}). {install_advice()}") from error


@functools.cache
def dgl_runs_on(device: Any) -> bool:
    """Tell whether a DGLGraph can move to a device. The wheels on PyPI are built for the CPU alone.

    Parameters
    ----------
    device : torch.device
        The device to try.

    Returns
    -------
    bool

    Examples
    --------
    >>> import torch
    >>> dgl_runs_on(torch.device("cpu"))
    True
    """
    dgl = import_dgl()
    if device.type != "cuda":
        return device.type == "cpu"
    try:
        return dgl.graph(([0], [0])).to(device).num_edges() == 1
    except dgl.DGLError:
        return False
