"""What the inputs of a pair say, in words for a user."""

from __future__ import annotations

from collections.abc import Mapping

from dgl_slr.pairs.blocks import BLOCKS

_MANY_LINKS = "They are well connected"
_COMMON_NEIGHBORS = "They have neighbours in common"
_THREE_STEPS = "Paths of three steps join them"
_LONGER_PATHS = "Longer paths join them"
_ALIKE = "Nodes like one of them are linked to the other"
_COMMUNITY = "They belong to the same community"
_OFTEN = {"common": "They are often linked to their common neighbours", "": "They are active"}
_LATELY = {"common": "Their links to common neighbours are recent", "": "They were active recently"}

# For each block, a statement that is truer the higher its columns are. Where the columns say different things, a
# column gets the statement of the first key that its name holds. A block can also bring its own, as `meaning`.
_MEANINGS: dict[str, str | Mapping[str, str]] = {
    "surroundings": {"component": _LONGER_PATHS, "": _MANY_LINKS},
    "paths": {"3-step": _THREE_STEPS, "": _COMMON_NEIGHBORS},
    "walks": _LONGER_PATHS,
    "votes": _ALIKE,
    "bands": {
        "opposite": "They link to the same kind of node, or to each other's kind",
        "": _COMMUNITY,
    },
    "sides": _MANY_LINKS,
    "directions": {"reverse": "{target} already links to {source}", "paths": _COMMON_NEIGHBORS, "": _MANY_LINKS},
    "double cover": {
        "similar nodes": "Nodes like {source} link to {target}, or {source} links to nodes like {target}",
        "lower degree": _MANY_LINKS,
        "higher degree": _MANY_LINKS,
        "": "{source} links into the part of the graph that {target} is in",
    },
    "weights": {"common": "Their links to common neighbours are strong", "": "Their links are strong"},
    "times": _LATELY,
    "repeats": {"pair": "They have often been linked before", **_OFTEN},
    "recent repeats": {"pair": "They have been linked lately", **_LATELY},
    "activity": {"time since": "One was active later than the other", "": "They were active at the same time"},
    "regression": _ALIKE,
    "factors": _COMMUNITY,
    "latest links": "The latest links of one are to nodes like the other",
    "profiles": "The features of one are like those of the nodes that the other is linked to",
    "features": {"0 hops": "Their features are alike", "": "The features of the nodes around them are alike"},
}


def meaning_of(block: str, column: str) -> str:
    """A statement about a pair, with the fields {source} and {target}. Related columns share one.

    Examples
    --------
    >>> meaning_of("paths", "resource allocation")
    'They have neighbours in common'
    """
    fallback = f"They score high on {block}"
    meaning = getattr(BLOCKS[block], "meaning", None) or _MEANINGS.get(block, fallback)
    if isinstance(meaning, str):
        return meaning
    return next((statement for key, statement in meaning.items() if key in column), fallback)
