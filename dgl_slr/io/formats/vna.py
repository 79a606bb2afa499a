"""Netdraw's VNA, which Gephi exports: tables of nodes and of directed ties, each below a line with a star."""

from __future__ import annotations

from typing import Any

from dgl_slr._errors import InputError
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, number_or_text, numbered_lines, split_words, with_names
from dgl_slr.io.objects.records import EdgeRecord, from_records

_USUAL_NAMES = {"strength": "weight", "shortlabel": "label"}


def read(text: str, layout: Layout, options: Options) -> Edges:
    """The edges of the section `*Tie data`. Their `strength` is their weight."""
    nodes: dict[str, dict[str, Any]] = {}
    records = []
    section = None
    columns = None
    for number, line in numbered_lines(text):
        words = split_words(line)
        title = " ".join(words).lower()
        if title.startswith(("*node ", "*tie ")):
            section = title
            columns = None
        elif section is None:
            raise InputError(f"line {number} stands before *Node data or *Tie data")
        elif columns is None:
            columns = [_USUAL_NAMES.get(word.lower(), word) for word in words]
        elif section.startswith("*node"):
            nodes.setdefault(words[0], {}).update(zip(columns[1:], words[1:], strict=False))
        elif section == "*tie data":  # The other section on ties only says how to draw them.
            if not 2 <= len(words) <= len(columns):
                raise InputError(f"line {number} does not fit its header; quote text that holds a space")
            attributes = dict(zip(columns[2:], map(number_or_text, words[2:]), strict=False))
            records.append(EdgeRecord(words[0], words[1], attributes, line=number))
    return with_names(from_records(nodes, records, directed=True), nodes)
