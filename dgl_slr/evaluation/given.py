"""`as_split`: a split that the user brings, checked for leaks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from dgl_slr._errors import InputError, counted, notice, whole_number
from dgl_slr.evaluation import layouts
from dgl_slr.evaluation.parts import TEST, VAL
from dgl_slr.evaluation.splits import Holdout, Split, draw_negatives, in_ids
from dgl_slr.graph.growth import with_nodes_of_pairs
from dgl_slr.graph.ids import id_index
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import RELATION, Network
from dgl_slr.graph.pair_tables import known_ends
from dgl_slr.graph.triple_ids import link_numbers
from dgl_slr.io.convert import as_network

# Published splits hold a few negatives that are links, and must stay as they are. More than this share is a mistake.
_MOST_FALSE_NEGATIVES = 0.01


def as_split(
    train: Any,
    val: Any = None,
    test: Any = None,
    *,
    val_neg: Any = None,
    test_neg: Any = None,
    num_nodes: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Split:
    """Take a split of your own, or a published one, for `evaluate` and `compare`.

    A link that is in two parts is a leak, and is refused. In an undirected graph that holds for its reverse too.

    Parameters
    ----------
    train : graph in any form, or dict
        The training links. Or the whole split: the dictionary of OGB's `get_edge_split`, that of HeaRT with the keys
        "train_pos", "valid_pos", "valid_neg", "test_pos" and "test_neg", or one with the names of these arguments.
    val, test : list, array, tensor or DataFrame [n, 2]
        The hidden links, in the ids of `train`. In a graph with relations they are rows (source, target, relation).
        A DataFrame may have the columns of `train`, or "source", "target" and any "relation", in any order.
        `val` is optional. A node that only hidden pairs name joins the training graph without links.
    val_neg, test_neg : list, array, tensor or DataFrame [m, 2] or [n, per_link, 2], optional
        Non-links for all links of the part, or for each of them. By default they are drawn as in `split_links`.
    num_nodes : int, optional
        The nodes are the numbers from 0 to `num_nodes - 1`, as in OGB.
    seed : int, default 0
        Seeds any negatives that are drawn.
    **options
        How to read `train`, as in `as_network`. OGB's lists of sources and targets are directed by default. Pass
        `repeats=True` where known pairs may meet again in the test, as in ogbl-collab.

    Returns
    -------
    Split

    Examples
    --------
    >>> as_split([("a", "b"), ("b", "c"), ("c", "d")], test=[("a", "c")], test_neg=[("a", "d"), ("b", "d")]).test
    Holdout(1 link, 2 non-links)
    >>> as_split({"train": {"edge": [(0, 1), (1, 2)]}, "test": {"edge": [(2, 1)]}}, num_nodes=4)
    Traceback (most recent call last):
    dgl_slr._errors.InputError: the split leaks: 1 test link, such as (2, 1), is also among the training links...
    """
    given = {"train": train, "val": val, "test": test, "val_neg": val_neg, "test_neg": test_neg}
    given = {name: pairs for name, pairs in given.items() if pairs is not None}
    if isinstance(train, Split) and len(given) == 1:
        return train
    if isinstance(train, Mapping):
        found, implied_options = layouts.unpack(given.pop("train"), repeats=bool(options.get("repeats")))
        given = found | given
        options = implied_options | options
    if "test" not in given:
        raise InputError("as_split needs the test links: as_split(train, val, test), or as_split(train, test=test)")
    whole_number("seed", seed, minimum=0)

    if num_nodes is None:
        network = as_network(given.pop("train"), **options)
    else:
        options.setdefault("bipartite", False)
        network = _numbered(as_network(given.pop("train"), **options), num_nodes)
    rows = {name: _rows(name, pairs, network) for name, pairs in given.items()}
    if num_nodes is None:
        network = with_nodes_of_pairs(network, sources=_ids_at(0, rows), targets=_ids_at(1, rows))

    val_pairs = _holdout(network, "val", rows)
    test_pairs = _holdout(network, "test", rows)
    if not len(test_pairs.pos):
        raise InputError("the split has no test links")
    _refuse_leaks(network, val_pairs.pos, test_pairs.pos)

    # As in `split_links`, the test draws first, and validation's negatives know nothing of the test links.
    test_pairs = _with_negatives(network, test_pairs, TEST, earlier=val_pairs.pos, taken=val_pairs.neg, seed=seed)
    val_pairs = _with_negatives(network, val_pairs, VAL, earlier=val_pairs.pos[:0], taken=test_pairs.neg, seed=seed)
    return Split(network, val=in_ids(val_pairs, network), test=in_ids(test_pairs, network))


def _numbered(network: Network, num_nodes: int) -> Network:
    """The same links among the nodes 0 to `num_nodes - 1`."""
    numbers = pd.RangeIndex(whole_number("num_nodes", num_nodes))
    if network.labels.equals(numbers):
        return network
    if network.links.side is not None or network.links.node_type is not None:
        raise InputError("num_nodes does not say which side or type each node has; leave it out")
    new_number = Network(Links(num_nodes, np.empty((0, 2)))).find_nodes(network.labels)
    if (new_number < 0).any():
        stray = network.labels[new_number < 0].tolist()[0]
        raise InputError(f"with num_nodes={num_nodes} the nodes are 0 to {num_nodes - 1}, but train has {stray!r}")
    links = network.links.replace(num_nodes=num_nodes, ends=new_number[network.links.ends])
    return network.with_links(links, numbers)


def _rows(name: str, pairs: Any, network: Network) -> np.ndarray:
    """The ids in one argument as an array [n, 2 or 3], or for negatives also [n, per_link, 2 or 3]."""
    width = network.links.tuples.shape[1]
    if isinstance(pairs, pd.DataFrame):
        rows = _link_columns(pairs, network).to_numpy(object)  # A common type for the columns could change an id.
    elif isinstance(pairs, (np.ndarray, torch.Tensor)):
        rows = layouts.as_array(pairs)
        if rows.ndim == 2 and rows.shape[1] != width and len(rows) == width:
            rows = rows.T  # An edge_index.
    else:
        rows = _from_lists(name, pairs, width)
    if not rows.size:
        return np.empty((0, width), np.int64)
    if rows.shape[-1:] != (width,) or rows.ndim not in ((2, 3) if name.endswith("_neg") else (2,)):
        raise InputError(f"{name} must have shape [n, {width}], one link a row; got {list(rows.shape)}")
    return rows


def _link_columns(table: pd.DataFrame, train: Network) -> pd.DataFrame:
    """A table's source, target and any relation, if its header names the ends. Any other table stays as it is."""
    ends = list(known_ends(table.columns, train.end_columns))
    if not ends:
        return table
    if not train.links.kind.relational:
        return table[ends]
    others = table.columns.drop(ends).tolist()
    named = [name for name in (RELATION, train.columns.get("relation")) if name in others]
    return table[ends + (named or others)[:1]]


def _from_lists(name: str, pairs: Any, width: int) -> np.ndarray:
    if isinstance(pairs, (str, bytes)) or not hasattr(pairs, "__iter__"):
        raise InputError(f"{name} must be a list, array, tensor or DataFrame of pairs, got {type(pairs).__name__}")
    pairs = [row.tolist() if isinstance(row, (np.ndarray, torch.Tensor)) else row for row in pairs]
    # An id may be a tuple but never a list, so a list of lists of pairs gives each link its own.
    is_nested = all(isinstance(row, list) and row and isinstance(row[0], (list, tuple)) for row in pairs)
    if pairs and is_nested and name.endswith("_neg"):
        if len({len(row) for row in pairs}) > 1:
            raise InputError(f"{name} must give each link the same number of negatives")
        return _from_lists(name, [tuple(pair) for row in pairs for pair in row], width).reshape(len(pairs), -1, width)
    for number, row in enumerate(pairs):
        if not isinstance(row, (list, tuple)) or len(row) != width:
            raise InputError(f"{name} must have shape [n, {width}], one link a row; row {number} is {row!r}")
    return id_index(value for row in pairs for value in row).to_numpy().reshape(-1, width)


def _ids_at(end: int, rows: dict[str, np.ndarray]) -> list[Any]:
    """The ids that any of the hidden parts has as a source (end 0) or as a target (end 1)."""
    return [node_id for part in rows.values() for node_id in pd.unique(part[..., end].ravel())]


def _holdout(network: Network, name: str, rows: dict[str, np.ndarray]) -> Holdout:
    """One part in node numbers, without any loops among its links."""
    no_rows = network.links.tuples[:0]
    pos = link_numbers(network, rows.get(name, no_rows))
    given_neg = rows.get(f"{name}_neg", no_rows)
    neg = link_numbers(network, given_neg.reshape(-1, pos.shape[1]))
    per_link = given_neg.shape[1] if given_neg.ndim == 3 else None
    if per_link and len(given_neg) != len(pos):
        raise InputError(f"{name}_neg has negatives for {counted(len(given_neg), 'link')}, but {name} has {len(pos):,}")

    is_loop = pos[:, 0] == pos[:, 1]
    if is_loop.any():
        notice(f"Dropped {counted(int(is_loop.sum()), 'self-loop')} from {name}, which can never be predicted.")
        pos = pos[~is_loop]
        neg = neg[~is_loop.repeat(per_link)] if per_link else neg
    is_impossible = ~network.links.could_link(pos)
    if is_impossible.any():
        raise InputError(f"{name} holds {_example(network, pos[is_impossible])}, whose nodes no link can join")
    return Holdout(pos, neg, per_link)


def _refuse_leaks(network: Network, val: np.ndarray, test: np.ndarray) -> None:
    links = network.links
    if links.kind.repeating:
        return
    overlaps = [
        ("test", "training", test[links.find(test) >= 0]),
        ("validation", "training", val[links.find(val) >= 0]),
        ("test", "validation", test[np.isin(links.keys(test), links.keys(val))]),
    ]
    for later, earlier, shared in overlaps:
        if not len(shared):
            continue
        verb = "is" if len(shared) == 1 else "are"
        advice = "If pairs can meet again, pass repeats=True"
        if not links.directed and links.side is None:
            advice = f"A link and its reverse are one link, unless directed=True. {advice}"
        raise InputError(
            f"the split leaks: {counted(len(shared), f'{later} link')}, such as {_example(network, shared)}, "
            f"{verb} also among the {earlier} links. {advice}"
        )


def _with_negatives(
    network: Network, hidden: Holdout, part: int, *, earlier: np.ndarray, taken: np.ndarray, seed: int
) -> Holdout:
    """A part with its own negatives checked, or else with drawn ones. `earlier` are the hidden links before it."""
    links = network.links
    if not len(hidden.pos):
        return Holdout(hidden.pos, hidden.pos.copy())
    if links.kind.repeating:
        known = links[np.arange(0)].plus(links.distinct(hidden.pos))
    else:
        known = links.plus(links.distinct(np.concatenate([earlier, hidden.pos])))
    if not len(hidden.neg):
        return replace(hidden, neg=draw_negatives(known, hidden.pos, np.random.default_rng([seed, part]), taken=taken))

    false_negatives = hidden.neg[known.find(hidden.neg) >= 0]
    if len(false_negatives):
        name = "test" if part == TEST else "validation"
        problem = (
            f"{len(false_negatives):,} of the {len(hidden.neg):,} {name} negatives, "
            f"such as {_example(network, false_negatives)}, are links"
        )
        if len(false_negatives) > _MOST_FALSE_NEGATIVES * len(hidden.neg):
            raise InputError(f"{problem}; a negative must be a pair without a link")
        notice(f"{problem}. They were kept, so that figures match those of others on this split.")
    return hidden


def _example(network: Network, pairs: np.ndarray) -> tuple[Any, ...]:
    return tuple(network.pair_labels(pairs[:1])[0].tolist())
