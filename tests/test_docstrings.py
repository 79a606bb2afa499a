"""Every public name is in the API reference, with a docstring that describes its parameters and has an example."""

import doctest
import functools
import inspect
import re
import sys
from pathlib import Path

import pytest

import dgl_slr as slr

ROOT = Path(__file__).parents[1]
# The transforms cannot be imported without DGL, which has no build after Python 3.12.
IMPORTABLE_NAMES = [name for name in slr.__all__ if name != "transforms" or sys.version_info < (3, 13)]


def public_objects():
    """Each function and class in the `__all__` of the package or of a public subpackage, by its first name."""
    subpackages = [getattr(slr, name) for name in IMPORTABLE_NAMES if inspect.ismodule(getattr(slr, name))]
    names = {}
    for module in [slr, *subpackages]:
        for name in IMPORTABLE_NAMES if module is slr else module.__all__:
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


def test_the_api_reference_lists_everything_public():
    listed = set()
    for part in (ROOT / "docs" / "api.rst").read_text(encoding="utf-8").split(".. currentmodule:: ")[1:]:
        module = part.split()[0]
        listed.update(f"{module}.{name}" for name in re.findall(r"^   ~?([\w.]+)$", part, re.MULTILINE))
    methods = {f"{cls.__module__}.{cls.__name__}" for cls in slr.predictors.METHODS.values() if cls is not slr.SLR}
    built_in_methods = {name for name in methods if name.startswith("dgl_slr.")}
    assert (PUBLIC_OBJECTS.keys() | built_in_methods) - listed == set()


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
