"""The examples in the README, the manual and the notebooks run."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def code_of(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        return ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
@pytest.mark.parametrize(
    "path", [path for path in [*PAGES, *ROOT.glob("notebooks/*.ipynb")] if code_of(path)], ids=lambda path: path.name
)
def test_examples_run(path, write, tmp_path, monkeypatch):
    write("ann,bob\nbob,cy\ncy,ann\ncy,dee\ndee,eve\n")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(code_of(path)), names)
    assert "slr" in names


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text(encoding="utf-8")):
        assert (path.parent / target).exists(), target
