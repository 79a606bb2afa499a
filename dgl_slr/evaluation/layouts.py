"""The dictionaries in which OGB, HeaRT and users hold a split, brought to one form."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch

from dgl_slr._errors import InputError

# The keys under which a dictionary may hold each argument of `as_split`.
_KEYS = {
    "train": ("train", "train_pos", "train_edge"),
    "val": ("val", "valid", "validation", "val_pos", "valid_pos", "valid_edge"),
    "test": ("test", "test_pos", "test_edge"),
    "val_neg": ("val_neg", "valid_neg", "valid_edge_neg"),
    "test_neg": ("test_neg", "test_edge_neg"),
}


def unpack(parts: Mapping[str, Any], *, repeats: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """The pairs in a dictionary, under the names of `as_split`'s arguments, and how to read its training links.

    Examples
    --------
    >>> unpack({"train": {"edge": [(0, 1)]}, "valid_pos": [(1, 2)], "test": [(0, 2)]}, repeats=False)
    ({'train': [(0, 1)], 'val': [(1, 2)], 'test': [(0, 2)]}, {})
    """
    found = {name: parts[key] for name, keys in _KEYS.items() for key in keys if key in parts}
    if "train" not in found or "test" not in found:
        raise InputError(f'a split needs the keys "train" and "test", but it has {list(parts)}')

    options: dict[str, Any] = {}
    for name in ("train", "val", "test"):
        part = found.get(name)
        if not isinstance(part, Mapping):
            continue
        found[name], negatives = _ogb_part(name, part)
        if negatives is not None and name != "train":
            found[f"{name}_neg"] = negatives
        if "source_node" in part:
            options["directed"] = True
        if name == "train" and repeats and "year" in part:  # As in ogbl-collab.
            edges = pd.DataFrame(as_array(found[name]), columns=["source", "target"])
            found[name] = edges.assign(year=as_array(part["year"]).ravel())
            options["time"] = "year"
    return found, options


def _ogb_part(name: str, part: Mapping[str, Any]) -> tuple[Any, Any]:
    """The links of one part of OGB's dictionary, and its negatives or None."""
    if "edge" in part:
        return part["edge"], part.get("edge_neg")
    if "source_node" not in part or "target_node" not in part:
        raise InputError(
            f'the part {name!r} needs the key "edge", or "source_node" and "target_node", but it has {list(part)}. '
            "For triples, pass a Network with relations and rows (source, target, relation)"
        )
    sources = as_array(part["source_node"])
    targets = as_array(part["target_node"])
    if sources.ndim != 1 or sources.shape != targets.shape:
        raise InputError(f"source_node and target_node of {name!r} must be flat and of one length")
    links = np.column_stack([sources, targets])
    if "target_node_neg" not in part:
        return links, None
    other_targets = as_array(part["target_node_neg"])
    if other_targets.ndim != 2 or len(other_targets) != len(sources):
        raise InputError(
            f"target_node_neg of {name!r} must have a row for each of its {len(sources):,} sources, "
            f"got shape {list(other_targets.shape)}"
        )
    return links, np.stack(np.broadcast_arrays(sources[:, None], other_targets), axis=2)


def as_array(values: Any) -> np.ndarray:
    """An array for a tensor on any device, or for anything that NumPy takes."""
    return values.cpu().numpy() if isinstance(values, torch.Tensor) else np.asarray(values)
