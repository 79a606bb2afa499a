"""What several readers share: their options, choosing a part of a file, splitting lines and naming nodes."""

from __future__ import annotations

import inspect
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import id_index
from dgl_slr.io.columns import Column
from dgl_slr.io.edges import Edges
from dgl_slr.io.objects.records import Attributes

# Ids that a program made up by counting: 7, 7.0, n7, and yEd's n2::n7 for a node in a group.
_COUNTING_ID = re.compile(r"n?\d+(\.0)?(::n\d+)*")
_NAME_ATTRIBUTES = ("name", "label", "Label")
_WORD_OR_QUOTED = re.compile(r'"([^"]*)"|(\S+)')


class Layout(NamedTuple):
    """Where a file's links are and how it is written, as in `read_graph`."""

    source: Column | None = None
    target: Column | None = None
    header: bool | None = None
    sep: str | None = None
    sheet: str | None = None
    encoding: str | None = None


def choose_part(names: Sequence[str], asked: str | None, usual: Sequence[str] = (), noun: str = "part") -> str:
    """Choose the sheet, array, graph or member of a file that holds several.

    Parameters
    ----------
    names : sequence of str
        What the file holds.
    asked : str or None
        The user's `sheet=`, in any letter case.
    usual : sequence of str
        Lower-case names. If nothing was asked for and just one part has such a name, it is chosen.
    noun : str
        What an error calls a part.

    Examples
    --------
    >>> choose_part(["Nodes", "Edges"], None, usual=["edges"])
    'Edges'
    """
    if asked is None and len(names) == 1:
        return names[0]
    wanted = usual if asked is None else [str(asked).lower()]
    matches = [name for name in names if name.lower() in wanted]
    if len(matches) == 1:
        return matches[0]
    problem = f"cannot tell which {noun} to read" if asked is None else f"there is no {noun} {asked!r}"
    raise InputError(f"{problem}. The file has {', '.join(map(repr, names)) or 'none'}; name one with sheet= (--sheet)")


def choose_graph(titles: Sequence[str | None], asked: str | None) -> int:
    """The position of the graph to read. Unless all have distinct titles, they go by their numbers from 1."""
    if not titles:
        raise InputError("the file holds no graph")
    names = [title for title in titles if title]
    if len({name.lower() for name in names}) < len(titles):
        names = [str(number) for number in range(1, len(titles) + 1)]
    return names.index(choose_part(names, asked, noun="graph"))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without the spaces around them, each after its number from 1."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield number, line.strip()


def split_words(line: str) -> list[str]:
    """Split a line at spaces, except inside double quotes.

    Examples
    --------
    >>> split_words('1 "Lee, Zoe" 0.5')
    ['1', 'Lee, Zoe', '0.5']
    """
    if '"' not in line:
        return line.split()
    return [quoted or word for quoted, word in _WORD_OR_QUOTED.findall(line)]


def number_or_text(text: str) -> float | str:
    """A value that its format writes with a decimal point. Other text is kept, for an error to show."""
    try:
        return float(text)
    except ValueError:
        return text


def with_names(edges: Edges, nodes: Mapping[Any, Attributes]) -> Edges:
    """Put the nodes' names in the place of ids that merely count them, if all have one and none repeats."""
    ids = edges.labels.tolist()
    if not all(_COUNTING_ID.fullmatch(str(node)) for node in ids):
        return edges
    for attribute in _NAME_ATTRIBUTES:
        names = [nodes.get(node, {}).get(attribute) for node in ids]
        if not all(isinstance(name, str) and name for name in names):
            continue
        if len(set(names)) == len(names):
            edges.labels = id_index(names)
        else:
            commonest = Counter(names).most_common(1)[0][0]
            edges.notes.append(f"kept the nodes' numbers, since the {attribute} {commonest!r} repeats")
        break
    return edges


@contextmanager
def on_disk(content: bytes) -> Iterator[str]:
    """The path of a temporary copy, for a library that reads nothing but files."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph"
        path.write_bytes(content)
        yield str(path)


def parse_xml(text: str) -> Element:
    """The root of an XML file, with the namespaces taken off all tags, since each version of a format has its own."""
    root = fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def required(element: Element, attribute: str) -> str:
    """An XML attribute that the format demands."""
    if attribute not in element.attrib:
        raise InputError(f"the <{element.tag}> with the attributes {element.attrib} has no {attribute}")
    return element.attrib[attribute]


def call_scipy_reader(reader: Callable[..., Any], file: Any, **options: Any) -> Any:
    """Call `loadmat` or `mmread`. Recent versions of SciPy warn unless told which sparse type to return."""
    if "spmatrix" in inspect.signature(reader).parameters:
        options["spmatrix"] = False
    return reader(file, **options)
