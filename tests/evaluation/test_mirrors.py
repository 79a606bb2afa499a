"""A hidden triple's mirror stays out of training."""

import numpy as np
import pandas as pd
import pytest
from helpers import dgl

import dgl_slr as slr

PAIRS = np.random.default_rng(0).permutation([(u, v) for u in range(20) for v in range(u + 1, 40)])[:200]
REVERSED = PAIRS[:, ::-1]


def graph(relations, time=None, **options):
    tables = [
        pd.DataFrame(pairs, columns=["source", "target"]).assign(relation=name) for name, pairs in relations.items()
    ]
    table = pd.concat(tables, ignore_index=True)
    if time is not None:
        table["time"] = time
    return slr.as_network(table, relation=True, time=time is not None, **{"directed": True} | options)


def pairs_of_parts(split):
    parts = [split.train.pair_labels(split.train.links.triples), split.val.pos, split.test.pos]
    return [{frozenset(row[:2]) for row in part.tolist()} for part in parts]


@pytest.mark.parametrize(
    ("relations", "reading", "options", "said"),
    [
        ({"buys": PAIRS, "sold_to": REVERSED}, {}, {}, "'sold_to' mirrors 'buys'"),
        ({"buys": PAIRS[10:], "sold_to": REVERSED[:-10]}, {}, {"connected": True}, "'sold_to' mirrors 'buys'"),
        ({"sells": PAIRS, "rev_sells": REVERSED[:80]}, {}, {"per_node": True}, "'rev_sells' mirrors 'sells'"),
        ({"a": PAIRS, "b": PAIRS[1:], "c": REVERSED}, {}, {}, "'b' copies 'a', and 'c' mirrors 'a'"),
        ({"a": PAIRS, "b": REVERSED}, {"directed": False}, {}, "'b' copies 'a'"),
        ({"a": PAIRS, "b": REVERSED}, {"repeats": True}, {}, "'b' mirrors 'a'"),
        ({"a": PAIRS, "b": REVERSED}, {"time": np.r_[0:200, 5:205]}, {}, "'b' mirrors 'a'"),
        ({"a": PAIRS, "b": REVERSED}, {"time": np.r_[0:200, 0:200]}, {"per_node": True}, "'b' mirrors 'a'"),
    ],
)
def test_mirrors_are_hidden_together(relations, reading, options, said):
    network = graph(relations, **reading)
    with pytest.warns(slr.Notice, match=said):
        split = slr.split_links(network, val=0.1, test=0.2, **options)
    train, val, test = pairs_of_parts(split)
    assert len(train | val | test) == len(train) + len(val) + len(test)
    assert split.train.num_links + len(split.val.pos) + len(split.test.pos) == network.num_links
    assert len(split.test.pos) / network.num_links == pytest.approx(0.18, abs=0.05)


def test_a_random_heterograph_with_a_near_mirror_scores_at_chance():
    users, items = PAIRS.T.copy()
    edge_types = {("user", "buys", "item"): (users, items), ("item", "rev_buys", "user"): (items[1:], users[1:])}
    with pytest.warns(slr.Notice, match="'rev_buys' mirrors 'buys'"):
        split = slr.split_links(dgl.heterograph(edge_types), val=0, test=0.2)
    assert slr.evaluate(slr.make_predictor("typed-paths").fit(split.train), split)["mrr"] < 0.35


@pytest.mark.parametrize("other", [REVERSED[:150], PAIRS[:100]], ids=["often reciprocated", "implied"])
def test_related_relations_are_split_like_any(other):
    train, _, test = pairs_of_parts(slr.split_links(graph({"a": PAIRS, "b": other})))
    assert train & test


def test_a_symmetric_relation_only_gets_a_notice():
    with pytest.warns(slr.Notice, match="Nearly every triple of 'a' also stands in reverse"):
        train, _, test = pairs_of_parts(slr.split_links(graph({"a": np.r_[PAIRS, REVERSED]})))
    assert train & test


def test_mirrors_that_leave_no_past_are_refused():
    network = graph({"a": PAIRS, "b": REVERSED}, time=np.repeat([0, 1], 200))
    with pytest.warns(slr.Notice), pytest.raises(slr.InputError, match="every early triple has a mirror"):
        slr.split_links(network, val=0)
