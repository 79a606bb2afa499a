"""Hiding links for validation and testing."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, counted, notice, one_of, whole_number
from dgl_slr.evaluation.filtered import with_triples
from dgl_slr.evaluation.hard import hard_negatives
from dgl_slr.evaluation.mirrors import find_leaders
from dgl_slr.evaluation.negatives import NonLinks, NonTriples
from dgl_slr.evaluation.parts import TEST, TRAIN, VAL, count_of_share, parts_by_node, parts_by_time, random_parts
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.graph.occurrences import as_log, merge_log
from dgl_slr.graph.sampling import induced
from dgl_slr.io.columns import Column
from dgl_slr.io.convert import as_network


@dataclass(frozen=True, eq=False)
class Holdout:
    """Hidden links, and the non-links to rank them against.

    Parameters
    ----------
    pos : ndarray [links, 2]
        The hidden links, in the graph's own ids. In a graph with relations, a third column names the relation.
    neg : ndarray [non-links, 2]
        The non-links, in the same form.
    per_link : int, optional
        If given, each link has its own non-links: the first `per_link` rows of `neg` belong to the first link, and
        so on. By default all links share all non-links.
    left_out : int, default 0
        How many more links this part would hold, if a split by time had not left out the nodes that come later.

    Examples
    --------
    >>> Holdout(pos=np.array([("ann", "bob")]), neg=np.array([("ann", "cy"), ("bob", "dee")]))
    Holdout(1 link, 2 non-links)
    """

    pos: np.ndarray
    neg: np.ndarray
    per_link: int | None = None
    left_out: int = 0

    def __repr__(self) -> str:
        return f"Holdout({counted(len(self.pos), 'link')}, {counted(len(self.neg), 'non-link')})"


@dataclass(frozen=True, eq=False)
class Split:
    """A graph's links in three parts. Get one from `split_links`.

    Parameters
    ----------
    train : Network
        The graph to fit on. It keeps every node, unless the split is by time.
    val : Holdout
        The pairs that `fit(val=...)` makes its choices on.
    test : Holdout
        The pairs that `evaluate` measures on.
    per_node : bool, default False
        Whether each node hid its own links. `evaluate` then gives Recall@20 and NDCG@20 too.

    Examples
    --------
    >>> import networkx as nx
    >>> split = split_links(nx.cycle_graph(100))
    >>> split.train.num_links, len(split.val.pos), len(split.test.pos)
    (85, 5, 10)
    """

    train: Network
    val: Holdout
    test: Holdout
    per_node: bool = False


def split_links(
    graph: Any,
    *,
    val: float = 0.05,
    test: float = 0.1,
    seed: int = 0,
    connected: bool = False,
    negatives: str = "uniform",
    hops: int = 4,
    per_link: int = 100,
    time: Column | bool | None = None,
    per_node: bool = False,
) -> Split:
    """Split a graph's links at random or by time, and draw non-links for each hidden part.

    Both directions of a link go together. Test negatives avoid every link. Validation negatives avoid the test
    negatives. They do not avoid the test links, since that would give those away.

    In a graph with repeats it is occurrences that are hidden. A part's links are the pairs that occur in it, known or
    new, and its negatives come from all other pairs.

    In a graph with relations it is triples that are hidden, so a pair's other relations may stay in training. Each
    hidden triple gets one uniform negative of its own relation. Where two relations nearly mirror or copy each other,
    as "buys" and "sold_to" may, a triple and its mirror go to the same part, with a notice.

    Parameters
    ----------
    graph : graph in any form
        Anything that `as_network` takes.
    val : float, default 0.05
        The share of the links to hide for validation. A share above zero gets at least one link.
    test : float, default 0.1
        The share of the links to hide for the test.
    seed : int, default 0
        The same seed gives the same split.
    connected : bool, default False
        Keep a random spanning forest in training, so that no component falls apart. Hidden links are then
        never bridges, which makes them easier to find.
    negatives : {"uniform", "near", "hard"}, default "uniform"
        "uniform" draws as many non-links as there are hidden links, from all non-links. "near" draws them from
        those at most `hops` apart. "hard" gives each hidden link its own `per_link` non-links, which share an end
        with it and which heuristics rank highest, as in HeaRT.
    hops : int, default 4
        The greatest distance between the ends of a "near" negative.
    per_link : int, default 100
        How many "hard" negatives each hidden link gets.
    time : bool, str or int, optional
        Whether the latest links are hidden. By default they are if the graph has times. For a file or a DataFrame,
        this can be the column of times. Links of equal time stay together. Nodes that appear only after the
        training links are left out with their links, since to know of them would be to know the future.
    per_node : bool, default False
        Let each node hide its own latest links, or without times random ones, as is usual for recommenders. `val` and
        `test` are then shares of a node's links, rounded down, or whole numbers of links. A node always keeps one.
        A link belongs to its source, or its node of the first side. An undirected link belongs to both ends, and is
        hidden only if both would hide it.

    Returns
    -------
    Split
        The training graph `.train`, and the hidden pairs `.val` and `.test`, each with `.pos` and `.neg`.

    Examples
    --------
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> split = slr.split_links(nx.cycle_graph(100), val=0, test=0.2)
    >>> split.train
    Network(100 nodes and 80 undirected links)
    >>> split.test
    Holdout(20 links, 20 non-links)
    """
    one_of("negatives", negatives, ("uniform", "near", "hard"))
    network = as_network(graph, time=time)
    whole_number("seed", seed, minimum=0)
    kind = network.links.kind
    if kind.relational and negatives != "uniform":
        raise InputError(
            f'a hidden triple is ranked against all nodes, so there is no need for "{negatives}" negatives'
        )
    by_time = kind.timed and time is not False
    if connected and (by_time or per_node):
        raise InputError("connected=True is for a random split, not for one by time or for each node")

    # With repeats it is occurrences that are split, so the log has a row for each. Otherwise it is the graph itself.
    log = as_log(network.links if by_time else network.links.replace(time=None))
    labels = network.labels
    choose_parts = partial(
        _parts, val=val, test=test, per_node=per_node, connected=connected, rng=np.random.default_rng(seed)
    )
    leader = find_leaders(network, log)
    if leader is None:
        part = choose_parts(log)
    elif by_time and not per_node:
        part = _latest_part_of_mirrors(choose_parts(log), leader)
    else:
        leaders, position = np.unique(leader, return_inverse=True)
        part = choose_parts(log[leaders])[position]
    left_out = {VAL: 0, TEST: 0}
    if by_time:
        log, labels, part, left_out = _among_training_nodes(log, labels, part)

    train_links = log[np.flatnonzero(part == TRAIN)]
    if kind.repeating:
        train_links = merge_log(train_links, repeats=True).links
    train = network.with_links(train_links, labels)
    train.columns = {
        name: column for name, column in network.columns.items() if name != "time" or by_time or column is False
    }

    # Hidden links come in random order, so that a position says nothing about a link.
    shuffled = np.random.default_rng(seed).permutation(len(log))

    def holdout(hidden_part: int, taken: np.ndarray) -> Holdout:
        """A part's pairs in node numbers. Its negatives avoid the links known by then, and the `taken` pairs."""
        pos = log.tuples[shuffled[part[shuffled] == hidden_part]]
        num_hard = whole_number("per_link", per_link, minimum=2) if negatives == "hard" else None
        if not len(pos):
            return Holdout(pos, neg=pos.copy(), per_link=num_hard)
        known = log[np.flatnonzero(part <= hidden_part)]
        if kind.repeating:
            # A known pair that stays silent is a negative too. Only "near" needs all links, for its distances.
            pos = log.distinct(pos)
            known = merge_log(known if negatives == "near" else log[part == hidden_part], repeats=False).links
        rng = np.random.default_rng([seed, hidden_part])
        if num_hard:
            return Holdout(pos, hard_negatives(train.links, known, pos, num_hard, rng, taken=taken), num_hard)
        return Holdout(pos, draw_negatives(known, pos, rng, taken=taken, hops=hops if negatives == "near" else None))

    # The test chooses first. Otherwise validation would take the hardest negatives, and make the test easier.
    test_pairs = holdout(TEST, taken=log.tuples[:0])
    val_pairs = holdout(VAL, taken=test_pairs.neg)
    return Split(
        train,
        val=replace(in_ids(val_pairs, train), left_out=left_out[VAL]),
        test=replace(in_ids(test_pairs, train), left_out=left_out[TEST]),
        per_node=bool(per_node),
    )


def draw_negatives(
    known: Links, pos: np.ndarray, rng: np.random.Generator, *, taken: np.ndarray, hops: int | None = None
) -> np.ndarray:
    """As many non-links of `known` as `pos` has rows, none of them among `taken`. Triples match `pos` in relation."""
    if known.kind.relational:
        return NonTriples(with_triples(known, taken)).sample_like(pos[:, 2], rng)
    return NonLinks(known, hops).sample_apart(len(pos), rng, taken=taken)


def in_ids(holdout: Holdout, network: Network) -> Holdout:
    """The same pairs in the ids of `network`, for a holdout in its node numbers."""
    return replace(holdout, pos=network.pair_labels(holdout.pos), neg=network.pair_labels(holdout.neg))


def _parts(
    links: Links, val: float, test: float, *, per_node: bool, connected: bool, rng: np.random.Generator
) -> np.ndarray:
    """The part that each link goes to."""
    if per_node:
        return parts_by_node(owners_of(links, links.ends), links.time, val=val, test=test, rng=rng)
    num_val = count_of_share("val", val, len(links))
    num_test = count_of_share("test", test, len(links))
    if links.time is not None:
        return parts_by_time(links.time, num_val, num_test)
    return random_parts(links, num_val, num_test, connected=connected, rng=rng)


def _latest_part_of_mirrors(part: np.ndarray, leader: np.ndarray) -> np.ndarray:
    """In a split by time, a triple follows a later mirror. The other way round, training would see the future."""
    part = pd.Series(part).groupby(leader).transform("max").to_numpy()
    if not (part == TRAIN).any():
        raise InputError("every early triple has a mirror among the latest; leave one relation out, or pass time=False")
    return part


def owners_of(links: Links, pairs: np.ndarray) -> np.ndarray:
    """Whose list each of `pairs` [n, 2] belongs in: its source or first side [n, 1], or else both ends [n, 2]."""
    if links.directed or links.side is not None:
        return links.oriented(pairs)[:, :1]
    return pairs


def _among_training_nodes(
    log: Links, labels: pd.Index, part: np.ndarray
) -> tuple[Links, pd.Index, np.ndarray, dict[int, int]]:
    """The three arguments without the nodes that have no training link, and how many links each hidden part lost."""
    is_kept_node = np.zeros(log.num_nodes, bool)
    is_kept_node[log.ends[part == TRAIN]] = True
    is_kept = is_kept_node[log.ends].all(axis=1)
    left_out = {hidden: len(log.distinct(log.tuples[~is_kept & (part == hidden)])) for hidden in (VAL, TEST)}
    if not is_kept.all():
        lost_links = counted(sum(left_out.values()), "later link")
        notice(f"Left out {lost_links} of nodes that the training period does not have.")
    return induced(log, np.flatnonzero(is_kept_node)), labels[is_kept_node], part[is_kept], left_out
