"""New links come in the columns of the fit, as triples, or as the library's own tables."""

import numpy as np
import pandas as pd
import pytest
from helpers import dgl

import dgl_slr as slr

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

ROWS = [("ann", "likes", "bob"), ("bob", "likes", "cy"), ("cy", "fears", "dee"), ("dee", "fears", "eve")]
FACTS = pd.DataFrame(ROWS, columns=["head", "type", "tail"])
RATINGS = pd.DataFrame({"userId": [1, 2, 2, 3], "movieId": [7, 7, 8, 8], "stars": [1, -2, 3, 4]})
SHOP = {("user", "buys", "item"): ([0, 1, 2], [0, 1, 1]), ("user", "follows", "user"): ([0, 1], [1, 2])}
GRAPHS = {
    "relation by name": lambda: slr.as_network(FACTS, relation="type", directed=True),
    "relation by place": lambda: slr.as_network(ROWS, relation=1, directed=True),
    "signs": lambda: slr.as_network(RATINGS, relation="sign", bipartite=True),
    "heterograph": lambda: dgl.heterograph(SHOP),
    "own names": lambda: slr.as_network(FACTS[["head", "tail"]], names={"ann": "Ann"}),
    "two sides": lambda: slr.as_network(RATINGS[["userId", "movieId"]], bipartite=True),
}


def fitted(name):
    return slr.make_predictor("katz").fit(GRAPHS[name]())


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("form", ["table", "file", "rows", "array"])
def test_suggestions_can_be_added(name, form, tmp_path):
    model = fitted(name)
    before = model.network
    table = model.recommend(k=2)
    table.to_csv(tmp_path / "new.csv", index=False)
    array = table.filter(["source", "target", "relation"]).to_numpy()
    model.update({"table": table, "file": tmp_path / "new.csv", "rows": array.tolist(), "array": array}[form])
    assert (model.network.num_nodes, model.network.num_links) == (before.num_nodes, before.num_links + 2)
    assert model.has_seen(table).all()


def test_the_own_columns_may_be_in_capitals():
    model = fitted("relation by name")
    table = model.recommend(k=1)
    assert model.update(table.rename(columns=str.upper)).has_seen(table).all()


def test_suggestions_for_the_second_side_can_be_added():
    model = fitted("two sides")
    assert model.update(model.recommend(7, k=1)).network.describe() == "3 + 2 nodes and 5 bipartite links"


@pytest.mark.parametrize("name", ["relation by name", "relation by place"])
@pytest.mark.parametrize("row", [("zoe", "ann", "likes"), ("zoe", "likes", "ann")])
def test_a_triple_has_its_relation_last_or_in_the_middle(name, row, tmp_path):
    (tmp_path / "new.csv").write_text(",".join(row))
    for new_links in ([row], tmp_path / "new.csv"):
        assert fitted(name).update(new_links).has_seen([("zoe", "ann", "likes")]).all()
    with pytest.raises(slr.InputError, match="unknown relation"):
        fitted(name).update([("zoe", "ann", "hates")])


def test_a_first_row_of_known_ids_is_no_header(tmp_path):
    model = slr.make_predictor("katz").fit([("drug 0", "gene 1"), ("drug 1", "gene 3")])
    (tmp_path / "new.csv").write_text("drug 0,gene 3\ndrug 9,gene 1\n")
    assert model.update(tmp_path / "new.csv").network.num_links == 4


def test_rows_of_numbers_that_fit_both_orders_are_refused():
    model = slr.make_predictor("katz").fit(slr.as_network(np.array([[0, 0, 1], [1, 1, 2], [2, 0, 3]]), relation=1))
    assert model.update([(3, 1, 4), (4, 0, 1)]).update([(4, 2, 1)]).has_seen([(3, 4, 1), (4, 2, 1)]).all()
    with pytest.raises(slr.InputError, match="cannot tell whether the relations are in column 1"):
        model.update([(3, 1, 0)])


@pytest.mark.parametrize(
    "row",
    [(0, 29, "buys"), (("user", 0), ("item", 29), "buys"), ("user:0", "item:29", "buys"), (0, 29, next(iter(SHOP)))],
)
def test_a_heterograph_takes_triples(row):
    model = fitted("heterograph").update([row])
    assert model.network.labels[5:].tolist() == [("item", 29)]
    assert model.has_seen([(0, 29, "buys")]).all()
    with pytest.raises(slr.InputError, match="needs the type 'item'"):
        model.update([(0, ("user", 1), "buys")])
