"""Pajek's .net and .paj files. igraph and networkx give all sections the direction of one, so they are read here."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.network import RELATION
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, choose_graph, number_or_text, numbered_lines, split_words, with_names
from dgl_slr.io.objects.numbered import check_size
from dgl_slr.io.objects.records import EdgeRecord, from_records

_LINK_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
# A project also holds values for the nodes, each list under a *Vertices line of its own.
_VALUE_SECTIONS = ("partition", "vector", "permutation", "cluster", "hierarchy")
# In a network with several relations, a section opens as in `*Arcs :2 "likes"`.
_RELATION_NUMBER = re.compile(r"(?P<keyword>\*\w+)\s*:\s*(?P<number>\d*)")


@dataclass
class _Section:
    """A line that starts with a star, and the numbered lines below it."""

    keyword: str
    arguments: list[str]
    line: int
    relation: str | None  # Its number, in a network with several relations.
    rows: list[tuple[int, list[str]]] = field(default_factory=list)


@dataclass
class _Graph:
    title: str | None
    sections: list[_Section] = field(default_factory=list)


def read(text: str, layout: Layout, options: Options) -> Edges:
    """The edges of all sections of the file's only network, or of the one that `sheet` names."""
    graphs = _graphs(_sections(text))
    vertices, *link_sections = graphs[choose_graph([graph.title for graph in graphs], layout.sheet)].sections
    sizes = [int(word) for word in vertices.arguments[:2] if word.isdecimal()]
    if not sizes:
        raise InputError(f"line {vertices.line} must give the number of vertices")
    num_nodes = sizes[0]
    first_side = sizes[1] if len(sizes) > 1 else 0  # A two-mode network lists its first side first.

    records = [record for section in link_sections for record in _records(section, num_nodes, first_side)]
    check_size(num_nodes, len(records))
    has_relations = _name_relations(records, link_sections)
    nodes: dict[int, dict[str, Any]] = {}
    for line, words in vertices.rows:
        nodes[_node(words[0], line, num_nodes)] = {"label": _unescaped(words[1])} if words[1:] else {}

    # Only the linked nodes pass through `from_records`, since the file may declare millions.
    edges = from_records({}, records, directed=None)
    edges.ends = edges.labels.to_numpy(np.int64)[edges.ends] - 1
    edges.labels = pd.RangeIndex(1, num_nodes + 1)
    if has_relations:
        edges.relation_column = edges.table.columns.get_loc(RELATION)
    if first_side:
        edges.sides = np.arange(num_nodes) >= first_side
    return with_names(edges, nodes) if len(nodes) == num_nodes else edges


def _sections(text: str) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in numbered_lines(text):
        if line.startswith("*"):
            relation = _RELATION_NUMBER.match(line)
            if relation:
                line = f"{relation['keyword']} {line[relation.end() :]}"
            keyword, *arguments = split_words(line)
            sections.append(_Section(keyword[1:].lower(), arguments, number, relation["number"] if relation else None))
        elif line.startswith(("%", "/*")):
            continue
        elif sections:
            sections[-1].rows.append((number, split_words(line)))
        else:
            raise InputError(f'line {number} stands before *Vertices. If this is no Pajek file, pass format="edges"')
    return sections


def _graphs(sections: list[_Section]) -> list[_Graph]:
    """Group the sections into graphs, each of which starts with its vertices."""
    graphs: list[_Graph] = []
    title = None
    in_values = False
    for section in sections:
        if section.keyword == "network":
            title = " ".join(section.arguments)
            in_values = False
        elif section.keyword in _VALUE_SECTIONS:
            in_values = True
        elif section.keyword == "vertices":
            if not in_values:
                graphs.append(_Graph(title, [section]))
        elif section.keyword not in _LINK_SECTIONS:
            raise InputError(f"line {section.line} opens the unknown section *{section.keyword}")
        elif not graphs:
            raise InputError(f"line {section.line} stands before *Vertices")
        else:
            graphs[-1].sections.append(section)
    return graphs


def _name_relations(records: list[EdgeRecord], sections: list[_Section]) -> bool:
    """Replace the number of each record's relation with its name, and tell whether there are any.

    A relation without a name keeps its number, and a link without a number has the relation 0.
    """
    if not any(RELATION in record.attributes for record in records):
        return False
    names = {section.relation: section.arguments[0] for section in sections if section.relation and section.arguments}
    for at, record in enumerate(records):
        number = record.attributes.get(RELATION, "0")
        records[at] = record._replace(attributes={**record.attributes, RELATION: names.get(number, number)})
    return True


def _relation(number: str | None) -> dict[str, Any]:
    return {RELATION: number} if number else {}


def _records(section: _Section, num_nodes: int, first_side: int) -> Iterator[EdgeRecord]:
    if section.keyword == "matrix":
        yield from _matrix_records(section, num_nodes, first_side)
        return
    directed = section.keyword.startswith("arcs")
    for line, words in section.rows:
        relation = _relation(section.relation)
        if words[0].endswith(":"):  # A row can give the number of its own relation.
            relation = _relation(words[0][:-1])
            words = words[1:]
        if section.keyword.endswith("list"):
            source, *targets = (_node(word, line, num_nodes) for word in words)
            yield from (EdgeRecord(source, target, relation, directed, line) for target in targets)
        elif len(words) < 2:
            raise InputError(f"line {line} needs two vertices")
        else:
            source, target = (_node(word, line, num_nodes) for word in words[:2])
            yield EdgeRecord(source, target, _weight(words[2:]) | relation, directed, line)


def _weight(words: list[str]) -> dict[str, Any]:
    """The weight comes first, if there is one. Words such as `c Blue` and times such as `[1-5]` may follow."""
    if not words:
        return {}
    weight = number_or_text(words[0])
    if isinstance(weight, str) and (weight[:1].isalpha() or weight.startswith("[")):
        return {}
    return {"weight": weight}


def _matrix_records(section: _Section, num_nodes: int, first_side: int) -> Iterator[EdgeRecord]:
    """A two-mode matrix has the first side in its rows and the second in its columns. Rows may wrap."""
    num_rows = first_side or num_nodes
    num_columns = num_nodes - first_side
    cells = [(line, word) for line, words in section.rows for word in words]
    if len(cells) != num_rows * num_columns:
        raise InputError(
            f"the matrix of line {section.line} has {len(cells):,} entries, not {num_rows} x {num_columns}"
        )
    for position, (line, word) in enumerate(cells):
        weight = number_or_text(word)
        if weight != 0:
            row, column = divmod(position, num_columns)
            attributes = {"weight": weight} | _relation(section.relation)
            yield EdgeRecord(row + 1, first_side + column + 1, attributes, directed=True, line=line)


def _node(word: str, line: int, num_nodes: int) -> int:
    if not (word.isdecimal() and 1 <= int(word) <= num_nodes):
        raise InputError(f"line {line} has {word!r} where it needs a vertex from 1 to {num_nodes}")
    return int(word)


def _unescaped(label: str) -> str:
    """Pajek writes a quote, or any character outside its code page, as a reference such as `&#34;`."""
    return re.sub(r"&#(\d+);", lambda reference: chr(int(reference[1])), label)
