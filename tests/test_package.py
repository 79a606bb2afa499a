import ast
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dgl_slr as slr
from dgl_slr import _dgl

PACKAGE = Path(slr.__file__).parent
LAYERS = [
    "graph",
    "io",
    "datasets",
    "encodings",
    "pairs",
    "evaluation",
    "nn",
    "transforms",
    "plot",
    "predictors",
    "methods",
    "pretraining",
    "theory",
    "comparison",
    "cli",
]


def python(*arguments, cwd=None, **environment):
    clean = {name: value for name, value in os.environ.items() if name not in ("DGLBACKEND", "XDG_CACHE_HOME")}
    return subprocess.run(
        [sys.executable, *arguments], env=clean | environment, cwd=cwd, capture_output=True, text=True
    )


def test_every_public_name_resolves():
    assert all(getattr(slr, name) is not None for name in slr.__all__)


def test_import_and_help_are_light():
    code = "import sys, dgl_slr.cli.main; print({'torch', 'dgl', 'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"
    assert "recommend" in python("-m", "dgl_slr", "--help").stdout


def imported_names(path, package):
    """The dotted names that a file imports, wherever and however it does so."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            folder = ".".join(path.parent.relative_to(package.parent).parts)
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), folder)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def layer_of(dotted_name):
    """The folder that a name comes from, or None for other packages and for the helpers at the top."""
    package, _, rest = dotted_name.partition(".")
    first = rest.partition(".")[0]
    if package != "dgl_slr" or not first or first.startswith("_"):
        return None
    if first in slr.__all__ and first not in LAYERS:  # A public name, such as SLR.
        return layer_of(getattr(slr, first).__module__)
    return first


def upward_imports(package):
    """The imports that lead from a folder to one above it in `LAYERS`. The helpers at the top may import none."""
    found = []
    for path in sorted(package.rglob("*.py")):
        parts = path.relative_to(package).parts
        if parts in (("__init__.py",), ("__main__.py",)):
            continue
        allowed = LAYERS[: LAYERS.index(parts[0]) + 1] if len(parts) > 1 else []
        names = imported_names(path, package)
        found += [("/".join(parts), name) for name in names if layer_of(name) not in [None, *allowed]]
    return found


def test_imports_run_one_way():
    assert upward_imports(PACKAGE) == []


@pytest.mark.parametrize("file", ["graph/links.py", "io/text/table.py", "_files.py"])
@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("from dgl_slr.methods.registry import load", "dgl_slr.methods.registry.load"),
        ("from dgl_slr import _errors, plot", "dgl_slr.plot"),
        ("from dgl_slr import InputError, SLR", "dgl_slr.SLR"),
        ("import numpy, dgl_slr.predictors", "dgl_slr.predictors"),
        ("def later():\n    import dgl_slr.nn.mlp as mlp", "dgl_slr.nn.mlp"),
        ("from {dots}cli import main", "dgl_slr.cli.main"),
    ],
)
def test_an_upward_import_is_found(tmp_path, file, statement, name):
    path = tmp_path / "dgl_slr" / file
    path.parent.mkdir(parents=True)
    path.write_text(statement.format(dots="." * (file.count("/") + 1)))
    assert upward_imports(tmp_path / "dgl_slr") == [(file, name)]


def test_a_broken_dgl_gives_a_short_message(tmp_path):
    (tmp_path / "dgl.py").write_text("raise OSError('libdgl.so: cannot open\\nand many more lines')")
    result = python("-m", "dgl_slr", "info", PYTHONPATH=str(tmp_path))
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert _dgl.install_advice() in result.stderr


@pytest.mark.parametrize(("version", "stubbed"), [("1.1.3", False), ("2.1.0", True), ("2.4.0+cu121", False)])
def test_graphbolt_is_replaced_only_where_it_cannot_load(tmp_path, version, stubbed):
    (tmp_path / f"dgl-{version}.dist-info").mkdir()
    (tmp_path / f"dgl-{version}.dist-info" / "METADATA").write_text(f"Name: dgl\nVersion: {version}\n")
    result = python("-c", "import sys, dgl_slr; print('dgl.graphbolt' in sys.modules)", PYTHONPATH=str(tmp_path))
    assert result.stdout == f"{stubbed}\n"


def test_nothing_needs_to_be_writable(tmp_path):
    _dgl.import_dgl()  # Without DGL, this skips the test.
    # A file in a folder's place blocks writing even for root.
    shutil.copytree(PACKAGE, tmp_path / "dgl_slr", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path.parent for path in tmp_path.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    code = (
        "import dgl_slr as slr; model = slr.make_predictor('common-neighbors').fit([(0, 1), (1, 2)]);"
        "print(slr.__file__, model.predict([(0, 2)]), slr.line_graph(model.network.graph).num_edges())"
    )
    result = python("-c", code, cwd=tmp_path, HOME=str(tmp_path / "home"))
    assert result.stdout == f"{tmp_path / 'dgl_slr' / '__init__.py'} [1.] 2\n", result.stderr
