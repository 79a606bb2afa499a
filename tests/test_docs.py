"""The examples in the README, the manual and the notebooks run."""

import json
import re
from pathlib import Path

import pytest

import dgl_slr as slr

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
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", path.read_text(encoding="utf-8")):
        page = path.parent / (target or path.name)
        assert page.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], anchor


def test_the_reference_names_everything_public():
    text = "".join((ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8") for name in ("api", "predicting"))
    modules = (slr, slr.nn, slr.transforms, slr.evaluation, slr.datasets)
    assert [name for module in modules for name in module.__all__ if not re.search(rf"\b{name}\b", text)] == []
