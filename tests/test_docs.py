"""The examples in the README, the manual and the notebooks run, and the links lead somewhere."""

import json
import re
from pathlib import Path

import pytest

from docs.site import examples

ROOT = Path(__file__).parents[1]


def name_in_project(path):
    return path.relative_to(ROOT).as_posix()


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def first_words(output):
    """The first line of an output without its numbers, which differ from one machine to the next."""
    first_line = output.partition("\n")[0]
    return re.sub(r"-?\d[\d.,]*", "0", first_line).split()


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
@pytest.mark.parametrize("page", list(filter(examples.has_examples, examples.PAGES)), ids=name_in_project)
def test_a_page_runs_and_its_outputs_start_as_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for output in examples.run_page(page):
        assert first_words(output.real) == first_words(output.shown), "run: python -m docs.site.examples"


def test_refreshing_a_page_replaces_its_outputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    template = (
        "```python\nprint(6 * 7)\n```\n\n```text\n{}```\n\nText.\n\n```console\n$ dgl-slr info edges.csv\n{}```\n"
    )
    page = tmp_path / "page.md"
    page.write_text(template.format("old\nlines\n", ""), encoding="utf-8")
    examples.refresh(page)
    expected = re.escape(template.format("42\n", "OUTPUT")).replace("OUTPUT", "Read 77 nodes.*")
    assert re.fullmatch(expected, page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=name_in_project)
def test_a_notebook_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    names = {}
    exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), names)
    assert "slr" in names


@pytest.mark.parametrize("path", [*examples.PAGES, ROOT / "CHANGELOG.md"], ids=name_in_project)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", prose_of(path)):
        page = path.parent / (target or path.name)
        assert page.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(page).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], anchor
