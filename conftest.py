"""What the tests and the examples in the package's docstrings share."""

import importlib.util
import sys
import traceback

import pytest
import torch

import dgl_slr  # noqa: F401 (on Python 3.12 this must come before any import of dgl)


class _SkipOnImportOfDGL:
    """An import hook that skips the test, or the file of tests, that imports DGL."""

    def find_spec(self, name, path, target=None):
        if name != "dgl":
            return
        # Code that only asks whether DGL is installed gets its answer.
        callers = [frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())]
        if importlib.util.find_spec.__code__ not in callers:
            pytest.skip("needs DGL, which this Python does not have", allow_module_level=True)


if sys.version_info >= (3, 13) and importlib.util.find_spec("dgl") is None:
    sys.meta_path.append(_SkipOnImportOfDGL())


@pytest.fixture(autouse=True)
def _examples_run_in_a_temporary_folder(request):
    """The examples may write files. Their random numbers must not depend on the tests that ran before."""
    if isinstance(request.node, pytest.DoctestItem):
        torch.manual_seed(0)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
