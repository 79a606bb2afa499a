"""The examples in the README, the manual and the notebooks run, and every public name is documented."""

import doctest
import functools
import inspect
import json
import re
from pathlib import Path

import pytest

import dgl_slr as slr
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


def test_the_reference_names_everything_public():
    pages = ("api.md", "reference/predictions.md")
    text = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)
    modules = (slr, slr.nn, slr.transforms, slr.evaluation, slr.datasets)
    assert [name for module in modules for name in module.__all__ if not re.search(rf"\b{name}\b", text)] == []


def public_objects():
    """Each function and class in the `__all__` of the package or of a public subpackage, by its first name."""
    subpackages = [getattr(slr, name) for name in slr.__all__ if inspect.ismodule(getattr(slr, name))]
    names = {}
    for module in [slr, *subpackages]:
        for name in module.__all__:
            value = getattr(module, name)
            if callable(value):
                names.setdefault(value, f"{module.__name__}.{name}")
    return {name: value for value, name in names.items()}


def public_members(cls):
    """The methods and properties that the package gives a class, by name. Those of torch or DGL are left out."""
    members = {}
    for base in reversed(cls.__mro__):
        if not base.__module__.startswith("dgl_slr"):
            continue
        for name, member in vars(base).items():
            if name.startswith("_"):
                continue
            if isinstance(member, (property, functools.cached_property)):
                members[name] = member
            elif inspect.isfunction(member) or isinstance(member, (classmethod, staticmethod)):
                members[name] = getattr(cls, name)
    return members


def parameters_of(value):
    if not callable(value):
        return []
    if inspect.isclass(value) and issubclass(value, BaseException) and not inspect.isfunction(value.__init__):
        return []  # It takes a message, as every exception does.
    return [name for name in inspect.signature(value).parameters if name != "self"]


def described_parameters(docstring):
    """The names that have an entry, with a description below it, in a numpydoc section on parameters."""
    names = set()
    for section in re.split(r"^(?=\w[\w ]*\n-+$)", docstring, flags=re.MULTILINE):
        if section.startswith(("Parameters", "Other Parameters")):
            for entry in re.findall(r"^([\w*, ]+?)(?: :.*)?\n +\S", section, re.MULTILINE):
                if not entry.startswith(" "):
                    names.update(re.findall(r"\w+", entry))
    return names


def docstring_faults(name, value, needs_example):
    docstring = inspect.cleandoc(value.__doc__ or "")
    if not docstring:
        return [f"{name} has no docstring"]
    described = described_parameters(docstring)
    faults = [f"{name} does not describe `{item}`" for item in parameters_of(value) if item not in described]
    examples = doctest.DocTestParser().get_examples(docstring)
    if needs_example and all(example.options.get(doctest.SKIP) for example in examples):
        faults.append(f"{name} has no example that runs")
    return faults


PUBLIC_OBJECTS = public_objects()


@pytest.mark.parametrize("name", PUBLIC_OBJECTS)
def test_a_public_name_describes_its_parameters_and_has_an_example(name):
    value = PUBLIC_OBJECTS[name]
    faults = docstring_faults(name, value, needs_example=True)
    if inspect.isclass(value):
        for member_name, member in public_members(value).items():
            faults += docstring_faults(f"{name}.{member_name}", member, needs_example=False)
    assert not faults, "\n".join(faults)


def test_a_short_docstring_is_caught():
    def scale(values, factor, offset, *, out=None):
        """Multiply `values` with `factor`.

        Parameters
        ----------
        values, out : ndarray
            The numbers, and where to put them.
        offset : float

        Returns
        -------
        factor : float
            The same factor.
        """

    assert docstring_faults("scale", scale, needs_example=True) == [
        "scale does not describe `factor`",
        "scale does not describe `offset`",
        "scale has no example that runs",
    ]
    assert docstring_faults("nothing", lambda: None, needs_example=False) == ["nothing has no docstring"]
