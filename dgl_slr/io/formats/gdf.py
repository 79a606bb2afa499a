"""GDF, which GUESS defined and Gephi exports: a table of nodes after `nodedef>`, and one of edges after `edgedef>`."""

from __future__ import annotations

import re
from typing import Any

from dgl_slr._errors import InputError
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, number_or_text, numbered_lines, with_names
from dgl_slr.io.objects.records import EdgeRecord, from_records

_NUMERIC_TYPES = ("double", "float", "int", "integer", "tinyint", "bigint")
# Gephi puts double quotes around a label and single ones around a colour in one row, which `csv` cannot read.
_CELL = re.compile(r""", *(?:"((?:[^"]|"")*)" *(?=,|$)|'([^']*)' *(?=,|$)|([^,]*))""")
_DEFINITION = re.compile(
    r"(?P<name>.*?)(?: (?P<type>varchar|char|boolean|double|float|int|integer|tinyint|bigint)(?:\(\d+\))?)?"
    r"(?: default (?P<default>.*))?",
    re.IGNORECASE,
)


def read(text: str, layout: Layout, options: Options) -> Edges:
    """The edges of the file. Their column `directed`, if there is one, says which have a direction."""
    nodes: dict[str, dict[str, Any]] = {}
    records = []
    section = None
    columns: list[re.Match[str]] = []
    for number, line in numbered_lines(text):
        if line.lower().startswith(("nodedef>", "edgedef>")):
            section, _, header = line.partition(">")
            definitions = (_DEFINITION.fullmatch(" ".join(cell.split())) for cell in _cells(header))
            columns = [definition for definition in definitions if definition]
            continue
        if section is None:
            raise InputError(f"line {number} stands before nodedef>")
        cells = _cells(line)
        if any(cells[len(columns) :]):
            raise InputError(f"line {number} has more fields than its header; quote text that holds a comma")
        if section.lower() == "nodedef":
            nodes[cells[0]] = _attributes(columns[1:], cells[1:])
        elif len(cells) < 2 or not all(cells[:2]):
            raise InputError(f"line {number} needs two nodes")
        else:
            attributes = _attributes(columns[2:], cells[2:])
            mark = attributes.pop("directed", None)
            directed = None if mark is None else str(mark).lower() in ("true", "1")
            records.append(EdgeRecord(cells[0], cells[1], attributes, directed, number))
    return with_names(from_records(nodes, records, directed=None), nodes)


def _cells(line: str) -> list[str]:
    return [double.replace('""', '"') or single or bare.strip() for double, single, bare in _CELL.findall(f",{line}")]


def _attributes(columns: list[re.Match[str]], cells: list[str]) -> dict[str, Any]:
    attributes = {}
    for position, column in enumerate(columns):
        text = cells[position] if position < len(cells) else ""
        text = text or column["default"]
        if text:
            is_numeric = (column["type"] or "").lower() in _NUMERIC_TYPES
            attributes[column["name"]] = number_or_text(text) if is_numeric else text
    return attributes
