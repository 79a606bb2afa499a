"""Converting an `slr` model of format 1.

Its network is today's without the graph's summary, and with fewer inputs for a link. So its weights keep their
places, all others are zero, and the scores stay the same. Format 1 did not name its inputs, so they are listed here.
"""

from __future__ import annotations

import numpy as np

from dgl_slr.graph.kind import GraphKind
from dgl_slr.predictors import storage
from dgl_slr.predictors.migrations import SavedMethod

_BANDS = ("broadest communities", "communities", "opposite roles")
_HOPS = (0, 1, 2, 4)
_NO_BOUND = 1e30  # Format 1 did not bound cosines, and JSON has no infinity.
_RENAMED = {
    "line_pass.standardize.": "line_pass.standardize_nodes.",
    "line_pass.node_out.0.": "line_pass.node_out.",
    "line_pass.factor.": "readout.factor.",
    "line_pass.side.": "readout.side.",
    "line_pass.plain.bias": "readout.head.encoding.bias",
    "line_pass.plain.": "readout.end_inputs.",
    "line_pass.learned.": "readout.end_states.",
}


def from_format_1(saved: SavedMethod) -> None:
    """Convert the settings and the state in place."""
    kind = saved.data.links.kind
    has_features = saved.data.features is not None
    state = saved.state
    weights = {}
    for name in list(storage.section(state, "net")):
        weights[_new_name(name)] = state.pop(f"net/{name}")
    for name in ("readout.end_inputs.weight", "readout.end_states.weight"):
        weights[name] = _stacked(weights[name], has_roles=kind.directed or kind.bipartite)
    state.update(storage.prefixed("net", weights))
    state["encoding_settings"] = [*state.pop("detail").tolist(), _NO_BOUND]
    state["blocks"] = _blocks(kind, has_features)
    state["inputs"] = {
        "nodes": _node_inputs(kind, has_features),
        "links": _link_inputs(kind),
        "pairs": _pair_inputs(kind, has_features),
    }
    saved.settings["pretrained"] = False


def _new_name(name: str) -> str:
    for old, new in _RENAMED.items():
        if name.startswith(old):
            return new + name.removeprefix(old)
    return name


def _stacked(weight: np.ndarray, has_roles: bool) -> np.ndarray:
    """Format 1 ordered a pair's ends by role if they had one, and else by degree. Today each order has its weights."""
    of_sum, of_difference = np.split(weight, 2, axis=1)
    unused = np.zeros_like(of_difference)
    return np.concatenate([of_sum, unused, of_difference] if has_roles else [of_sum, of_difference, unused])


def _blocks(kind: GraphKind, has_features: bool) -> list[str]:
    optional = {
        "sides": kind.bipartite,
        "directions": kind.directed,
        "double cover": kind.directed,
        "weights": kind.weighted,
        "times": kind.timed,
        "features": has_features,
    }
    return ["surroundings", "paths", "walks", "votes", "bands", *(name for name, used in optional.items() if used)]


def _strengths(kind: GraphKind) -> list[str]:
    names = ["weight"] if kind.weighted else []
    if kind.timed:
        names += ["recency (1%)", "recency (4%)", "recency (20%)"]
    return names


def _node_inputs(kind: GraphKind, has_features: bool) -> list[str]:
    names = ["degree", "has no link", "has one link", "clustering", "triangles", "core number"]
    names += ["neighbours' log degree", "return after 2 steps", "neighbours' degree"]
    names += ["component size", "share of its component"]
    names += [f"return after {steps} steps" for steps in (4, 5, 6, 10)]
    names += [f"{band}: {part}" for part in ("its links' cosine", "length") for band in _BANDS]
    if has_features:
        names += [f"feature agreement after {hops} hops" for hops in _HOPS]
        names += [f"feature {number}" for number in range(4)]
    if kind.bipartite:
        names.append("side")
    if kind.directed:
        names += ["out-degree", "in-degree", "mutual links"]
    if kind.timed:
        names += ["age of its newest link", "age of its oldest link"]
    return names + [f"{name}: {part}" for name in _strengths(kind) for part in ("total", "mean")]


def _link_inputs(kind: GraphKind) -> list[str]:
    names = ["triangles", "share of common neighbours", "no triangle"]
    names += [f"{band}: cosine with the link" for band in _BANDS]
    if kind.directed:
        names.append("mutual")
    return names + _strengths(kind)


def _pair_inputs(kind: GraphKind, has_features: bool) -> list[str]:
    names = ["common neighbours", "common neighbours, by root degree", "links among common neighbours"]
    names += ["3-step paths", "lower degree", "higher degree", "resource allocation"]
    names += ["3-step paths, by root degree", "3-step paths, by degree"]
    names += [f"{steps}-step walks" for steps in range(4, 11)]
    if kind.bipartite:
        names += ["degree of the source", "degree of the target"]
    if kind.directed:
        counts = ("out-degree", "in-degree", "mutual links")
        names += ["reverse link", *(f"{count} of the {end}" for count in counts for end in ("source", "target"))]
        names += [f"paths u{first}w{second}v{by}" for first in "→←" for second in "→←" for by in ("", ", by degree")]
    parts = ("lower total", "higher total", "product over common neighbours", "sum over common neighbours")
    names += [f"{name}: {part}" for name in _strengths(kind) for part in parts]
    names += ["any common neighbour", "share of common neighbours", "same component"]
    for summary in ("closest", "close ones", "share of links", "all"):
        names += [f"similar nodes are linked: {summary}, {end} end" for end in ("stronger", "weaker")]
    names += [f"{band}: {part}" for part in ("cosine", "product") for band in _BANDS]
    names += ["low rank, log", "low rank"]
    if has_features:
        names += [f"feature cosine after {hops} hops" for hops in _HOPS]
    if kind.directed:
        names += [f"as sender and receiver: {name}" for name in _pair_inputs(GraphKind(), has_features=False)]
    return names
