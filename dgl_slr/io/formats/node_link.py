"""Node-link JSON, as networkx, D3, Gephi and Cytoscape write it."""

from __future__ import annotations

import json
from collections.abc import Hashable
from typing import Any

from dgl_slr._errors import InputError
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, choose_part, with_names
from dgl_slr.io.objects.records import EdgeRecord, from_records

_ID_KEYS = ("id", "key", "name", "label")
_END_KEYS = (("source", "target"), ("from", "to"), ("Source", "Target"), ("src", "dst"))
_NESTED_KEYS = ("attributes", "data")  # Where Gephi and Cytoscape put an item's fields.

Item = dict[str, Any]


def read(text: str, layout: Layout, options: Options) -> Edges:
    """The edges of an object with a list of `nodes` and one of `links` or `edges`, or of a bare list of links."""
    document = json.loads(text)
    if isinstance(document, list):
        document = {"links": document}
    if isinstance(document, dict) and isinstance(document.get("elements"), dict):
        document = document["elements"]
    list_names = [name for name in ("links", "edges") if isinstance(document, dict) and name in document]
    if not list_names:
        raise InputError('node-link JSON needs a list called "links" or "edges", and this file has neither')
    links = _items(document, choose_part(list_names, layout.sheet, noun="list"))
    node_items = _items(document, "nodes")

    end_keys = next((keys for keys in _END_KEYS if links and keys[0] in links[0]), _END_KEYS[0])
    for number, link in enumerate(links):
        if any(link.get(key) is None for key in end_keys):
            raise InputError(f'edge {number} needs a "{end_keys[0]}" and a "{end_keys[1]}"')
    ends = [_as_id(link.pop(key)) for link in links for key in end_keys]
    ids = _node_ids(node_items)
    if ids:
        ends = _among(ids, ends)
    else:
        first_spellings: dict[str, Hashable] = {}  # 7 and "7" are one node.
        ends = [first_spellings.setdefault(str(end), end) for end in ends]

    records = []
    for source, target, link in zip(ends[::2], ends[1::2], links, strict=True):
        directed = False if link.pop("undirected", False) else None
        records.append(EdgeRecord(source, target, link, directed))
    nodes = dict(zip(ids, node_items, strict=True))
    return with_names(from_records(nodes, records, directed=_is_directed(document)), nodes)


def _items(document: Item, name: str) -> list[Item]:
    """The list of this name, with each item's fields in one flat object. A bare value is a node, or a pair."""
    listed = document.get(name, [])
    if not isinstance(listed, list):
        raise InputError(f'"{name}" must be a list')
    items = []
    for entry in listed:
        if isinstance(entry, dict):
            item = entry
        elif name != "nodes" and isinstance(entry, list) and len(entry) == 2:
            item = {"source": entry[0], "target": entry[1]}
        else:
            item = {"id": entry}
        for key in _NESTED_KEYS:
            if isinstance(item.get(key), dict):
                nested = item.pop(key)
                item = nested | item
        items.append(item)
    return items


def _as_id(value: Any) -> Hashable:
    """JSON has lists for tuples, and D3 puts a node itself in the place of its id once a layout has run."""
    if isinstance(value, dict):
        value = next((value[key] for key in (*_ID_KEYS, "index") if key in value), None)
    return tuple(map(_as_id, value)) if isinstance(value, list) else value


def _node_ids(nodes: list[Item]) -> list[Hashable]:
    """The first field that tells all nodes apart, or else their positions."""
    for key in _ID_KEYS:
        ids = [_as_id(node.get(key)) for node in nodes]
        if None not in ids and len(set(ids)) == len(ids):
            return ids
    return list(range(len(nodes)))


def _among(ids: list[Hashable], ends: list[Hashable]) -> list[Hashable]:
    """The nodes that the links name: by id, by the text of their id, or as in D3 by their position in the list."""
    by_id = {str(node): node for node in ids} | {node: node for node in ids}
    unknown = [place for place, end in enumerate(ends) if end not in by_id and str(end) not in by_id]
    if not unknown:
        return [by_id[end] if end in by_id else by_id[str(end)] for end in ends]
    # Where the ids are numbers too, an unknown one may as well be a node that the list lacks.
    has_numeric_ids = all(str(node).isdecimal() for node in ids)
    positions = [end for end in ends if isinstance(end, int) and 0 <= end < len(ids)]
    if len(positions) == len(ends) and not has_numeric_ids:
        return [ids[position] for position in positions]
    raise InputError(f'edge {unknown[0] // 2} has the node {ends[unknown[0]]!r}, which is no id in "nodes"')


def _is_directed(document: Item) -> bool | None:
    if "directed" in document:
        return bool(document["directed"])
    gephi_options = document.get("options")
    if isinstance(gephi_options, dict) and gephi_options.get("type") in ("directed", "undirected", "mixed"):
        return bool(gephi_options["type"] != "undirected")
    return None
