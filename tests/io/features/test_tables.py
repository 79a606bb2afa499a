import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import karate

import dgl_slr as slr
from dgl_slr.io.features.rows import node_rows
from dgl_slr.io.features.schema import encode, learn_schema

CLEAN = "id,age,team\n007,1.5,red\n7,,blue\nNA,3,\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "#" + CLEAN,
        "My table,v2\n" + CLEAN,
        "Staff\n\nid;age;team\r\n007;1,5;red\r\n7;NA;blue\r\n;;\r\nNA;3;n/a\r\n",
        "age\tID\tteam\n1.5\t007\tred\n-\t7\tblue\n3\tNA\t?\n",
        '"age" "team"\n"007" 1.5 "red"\n"7" NA "blue"\n"NA" 3 NA\n',
    ],
)
@pytest.mark.filterwarnings("ignore:.*skipped 1 line above the table")
def test_a_table_as_people_save_it(write, text):
    table = slr.read_features(write(text))
    assert table.index.tolist() == ["007", "7", "NA"]
    assert table["age"].fillna(-1).tolist() == [1.5, -1, 3]
    assert table["team"].fillna("").tolist() == ["red", "blue", ""]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "7,1,red\n", "line 5 repeats the id '7'"),
        ("id,age\n" + "".join(f"{i},{i}\n" for i in range(30)) + "x,4O\n", "line 32 has '4O' in 'age'"),
        ("id,age\na,1\nb,2\nLee, Ann,3\nc,4\n", "line 4 has more fields than the header"),
        ("# \n# no table\n", "needs a header"),
        ("id,age\n", "needs a header"),
    ],
)
def test_a_broken_table(write, text, message):
    with pytest.raises(slr.InputError, match=message):
        slr.read_features(write(text))


def test_numbers_categories_and_gaps_are_encoded_as_at_the_fit():
    table = pd.DataFrame({"age": [1, None, 3, 5], "team": ["Red", "red ", None, "solo"], "name": list("abcd")})
    with pytest.warns(slr.Notice, match=r"Did not use the features \['name'\]"):
        schema = learn_schema(table)
    assert encode(table, schema).toarray().tolist() == [[1, 0, 1], [3, 1, 1], [3, 0, 0], [5, 0, 0]]
    later = pd.DataFrame({"team": ["new"], "name": ["z"], "age": [None]})
    assert encode(later, schema).toarray().tolist() == [[3, 1, 0]]


def test_a_file_of_categories_helps_and_its_scheme_is_saved(write, tmp_path):
    split = slr.split_links(nx.planted_partition_graph(20, 20, 0.12, 0.0003, seed=0), val=0, test=0.2)
    path = write("node,group,size\n" + "".join(f"{i},g{i // 20},{i % 7 or ''}\n" for i in range(5, 400)))
    with pytest.warns(slr.Notice, match="5 nodes had no row"):
        slr.SLR(steps=40, views=10).fit(split.train, path).save(tmp_path / "m.slr")
    model = slr.load(tmp_path / "m.slr")
    assert slr.evaluate(model, split)["auc"] > 0.95
    assert np.allclose(model.predict(split.test.pos, features=path), model.predict(split.test.pos), atol=1e-5)


def test_keys_that_are_not_the_ids():
    with pytest.raises(slr.InputError, match="only 0 of 34 nodes"):
        slr.SLR().fit(karate(), pd.DataFrame({"x": [1, 2]}, index=["a", "b"]))


def test_a_column_of_ids_beats_row_numbers(write):
    network = slr.as_network([(1, 2), (2, 3)])
    rows = node_rows(pd.DataFrame({"id": [3, 2, 1], "age": [30, 20, 10]}), network)
    assert rows.node.tolist() == [2, 1, 0]
    assert rows.table.columns.tolist() == ["age"]
    gephi = slr.read_features(write("Id,Label,age\n7,1,10\n8,2,20\n"), nodes=network)
    assert gephi.to_dict() == {"age": {"1": 10, "2": 20}}


def test_rows_without_an_id_and_repeated_headers_are_counted(write):
    with pytest.warns(slr.Notice) as caught:
        table = slr.read_features(write("id,age\n,years\n% fat,3\n# a comment\nid,age\nbob,4\n"))
    assert table.to_dict() == {"age": {"% fat": 3, "bob": 4}}
    assert [str(each.message).rpartition(": ")[2] for each in caught] == [
        "skipped 1 row without an id (line 2).",
        "skipped 1 repeated header (line 5).",
    ]


def test_each_column_has_its_own_decimal_mark_and_type(write):
    table = slr.read_features(write("id;point;comma;zip\na;1,200;1,200;01234\nb;0.5;0,5;20095\n"))
    assert table.to_dict("list") == {"point": [1200, 0.5], "comma": [1.2, 0.5], "zip": ["01234", "20095"]}


def test_a_header_with_a_gap_is_no_title(write):
    assert slr.read_features(write("id,,age\na,x,1\nb,y,2\n"))["age"].to_dict() == {"a": 1, "b": 2}
