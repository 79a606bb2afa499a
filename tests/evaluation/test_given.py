import numpy as np
import pandas as pd
import pytest
import torch
from helpers import karate, named_links, pair_set, random_triples

import dgl_slr as slr
from dgl_slr.evaluation import as_split, mrr

OURS = slr.split_links(karate(), val=0.1, test=0.2)
TRAIN = OURS.train.links.ends
PATH = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")]


@pytest.mark.parametrize("form", [torch.tensor, np.array, pd.DataFrame, np.ndarray.tolist, np.transpose])
@pytest.mark.filterwarnings("ignore:.*directions were not used")
def test_every_layout_gives_the_same_split(form):
    train, val, val_neg, test, test_neg = map(form, (TRAIN, OURS.val.pos, OURS.val.neg, OURS.test.pos, OURS.test.neg))
    ogb = {"train": {"edge": train}, "valid": {"edge": val, "edge_neg": val_neg}}
    ogb["test"] = {"edge": test, "edge_neg": test_neg}
    heart = {"train_pos": train, "valid_pos": val, "valid_neg": val_neg, "test_pos": test, "test_neg": test_neg}
    own = as_split(train, val, test, val_neg=val_neg, test_neg=test_neg, num_nodes=40)
    for split in (as_split(ogb, num_nodes=40), as_split(heart, num_nodes=40), own):
        assert split.train.labels.tolist() == list(range(40))
        assert named_links(split.train) == pair_set(TRAIN)
        for part, expected in ((split.val, OURS.val), (split.test, OURS.test)):
            assert np.array_equal(part.pos, expected.pos)
            assert np.array_equal(part.neg, expected.neg)


def test_negatives_for_each_link_stay_with_it():
    hard = slr.split_links(karate(), val=0, test=0.2, negatives="hard", per_link=4)
    model = slr.make_predictor("katz").fit(hard.train)
    rows = hard.test.neg.reshape(-1, 4, 2)
    for negatives in (rows, rows.tolist()):
        split = as_split(hard.train, test=hard.test.pos, test_neg=negatives)
        assert slr.evaluate(model, split) == slr.evaluate(model, hard)
    with pytest.warns(slr.Notice, match="Dropped 1 self-loop from test"):
        split = as_split(hard.train, test=[(5, 5), *hard.test.pos], test_neg=np.concatenate([rows[-1:], rows]))
    assert slr.evaluate(model, split) == slr.evaluate(model, hard)


def test_negative_targets_for_each_source_make_a_directed_split():
    parts = {"train": {"source_node": torch.tensor([0, 1, 2, 3]), "target_node": torch.tensor([1, 2, 3, 1])}}
    parts["test"] = {"source_node": [1, 4], "target_node": [0, 1], "target_node_neg": [[3, 4], [2, 3]]}
    split = as_split(parts, num_nodes=5)
    assert split.train.links.directed
    assert split.test.neg.tolist() == [[1, 3], [1, 4], [4, 2], [4, 3]]
    model = slr.make_predictor("popularity").fit(split.train)
    assert slr.evaluate(model, split)["mrr"] == mrr([2, 3], [[4, 2], [2, 2]])


def test_missing_negatives_are_drawn_apart_from_the_links():
    split = as_split(TRAIN, OURS.val.pos, OURS.test.pos, num_nodes=34)
    assert len(pair_set(split.test.neg) - pair_set(list(karate().edges))) == len(split.test.pos)
    assert len(pair_set(split.val.neg) - pair_set(split.test.neg) - pair_set(TRAIN)) == len(split.val.pos)


def test_nodes_that_only_hidden_pairs_name_join_without_links():
    split = as_split(PATH, test=[("z", "a")], test_neg=[("y", "a")])
    assert split.train.labels.tolist() == [*"abcdeyz"]
    likes = as_split([(1, 1), (1, 2), (2, 2)], test=[(3, 1), (2, 3)], test_neg=[(2, 1)], bipartite=True)
    assert likes.train.describe() == "3 + 3 nodes and 3 bipartite links"
    assert likes.train.pair_labels(likes.train.links.ends).tolist() == [[1, 1], [1, 2], [2, 2]]
    assert likes.test.pos.tolist() == [[3, 1], [2, 3]]


def test_triples():
    ours = slr.split_links(slr.Network(random_triples(20, 100)))
    split = as_split(ours.train, ours.val.pos, ours.test.pos)
    assert sorted(split.test.neg[:, 2]) == sorted(ours.test.pos[:, 2])
    with pytest.raises(slr.InputError, match="also among the validation links"):
        as_split(ours.train, ours.val.pos, ours.val.pos[:1])


def test_pairs_may_meet_again_with_repeats():
    parts = {"train": {"edge": np.array([(0, 1), (1, 2), (0, 1)]), "year": np.array([2001, 2002, 2003])}}
    parts["test"] = {"edge": np.array([(1, 0)]), "edge_neg": np.array([(1, 2), (0, 3)])}
    with pytest.raises(slr.InputError, match="pass repeats=True"), pytest.warns(slr.Notice):
        as_split(parts, num_nodes=4)
    split = as_split(parts, num_nodes=4, repeats=True)
    assert split.train.links.occurrence_time.tolist() == [2001, 2003, 2002]
    assert slr.evaluate(slr.make_predictor("recent-activity").fit(split.train), split)["auc_known"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"test": [("b", "a")]}, r"1 test link, such as \('b', 'a'\), is also among the training links.*reverse"),
        ({"val": PATH[:2], "test": [("a", "c")]}, "2 validation links, .* are also among the training"),
        ({"val": [("c", "a")], "test": [("a", "c")]}, "test link, .* also among the validation"),
        ({"test": [("a", "c")], "test_neg": [("c", "a")]}, "1 of the 1 test negatives, .* are links"),
        ({"test": [("a", "c")], "test_neg": PATH}, "4 of the 4 test negatives"),
        ({"val": [("a", "c")]}, "needs the test links"),
        ({"test": []}, "no test links"),
        ({"test": ("a", "c")}, "test must have shape"),
        ({"test": 0.1}, "got float"),
        ({"test": [("a", "c")], "test_neg": [[("a", "d")], [("a", "e")]]}, "negatives for 2 links, but test has 1"),
        ({"test": [("a", "c")], "num_nodes": 5}, "0 to 4, but train has 'a'"),
    ],
)
def test_leaks_and_mistakes_are_refused(arguments, message):
    with pytest.raises(slr.InputError, match=message):
        as_split(PATH, **arguments)


@pytest.mark.parametrize(
    ("parts", "message"),
    [({"train": TRAIN}, 'needs the keys "train" and "test"'), ({"train": {"head": []}, "test": []}, "For triples")],
)
def test_an_unknown_dictionary_is_refused(parts, message):
    with pytest.raises(slr.InputError, match=message):
        as_split(parts)


def test_a_stray_false_negative_is_kept_with_a_notice():
    negatives = np.concatenate([slr.sample_negatives(karate(), 200), TRAIN[:1]])
    with pytest.warns(slr.Notice, match="1 of the 201 test negatives"):
        assert len(as_split(OURS.train, test=OURS.test.pos, test_neg=negatives).test.neg) == 201


@pytest.mark.filterwarnings("ignore:.*not used")
@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (["to", "from"], {}),
        (["rating", "to", "from"], {}),
        (["from", "kind", "to"], {"relation": "kind"}),
        (["rating", "kind", "to", "from"], {"relation": "kind"}),
    ],
)
def test_hidden_tables_are_read_from_the_columns_of_train(columns, options):
    table = pd.DataFrame(TRAIN, columns=["from", "to"]).assign(rating=5, kind=TRAIN[:, 0] % 2)
    split = as_split(table[columns][5:], test=table[columns][:5], directed=True, **options)
    assert split.test.pos.tolist() == table[["from", "to", *options.values()]][:5].to_numpy().tolist()
