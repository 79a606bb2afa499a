import json

import numpy as np
import pandas as pd
import pytest

from dgl_slr.encodings.features import FeatureMap
from dgl_slr.io.features.schema import encode, learn_schema

GENRES = [["Drama", "War"], ["Drama"], ["Comedy", "War"], ["Comedy"], ["Comedy", "Drama"]]


@pytest.mark.parametrize("written", ["|".join, "; ".join, ",".join, list, tuple, set, np.array, str])
def test_a_list_is_the_same_however_it_is_written(written):
    table = pd.DataFrame({"genres": [*map(written, GENRES), None]})
    schema = learn_schema(table)
    assert schema[0]["terms"] == ["comedy", "drama", "war"]
    is_set = encode(table, schema).toarray() > 0
    assert is_set.tolist() == [[0, 1, 1], [0, 1, 0], [1, 0, 1], [1, 0, 0], [1, 1, 0], [0, 0, 0]]


@pytest.mark.parametrize("cells", [["New York", "Los Angeles"], ["Portland, OR", "Salem, OR"]])
def test_values_that_repeat_stay_categories(cells):
    assert len(learn_schema(pd.DataFrame({"city": cells * 2}))[0]["categories"]) == 2


def test_titles_give_their_words_and_their_years():
    titles = ["Toy Story (1995)", "Love Story (1970)", "Heat, The (1995)", "Birds, The (1963)", "2012 (2009)"]
    schema = json.loads(json.dumps(learn_schema(pd.DataFrame({"title": titles}))))
    assert schema[0]["terms"] == ["story", "the"]
    later = pd.DataFrame({"title": ["Unheard (1995)", "Other words (1995)", "Unheard (1963)", "STORY", None]})
    rows = encode(later, schema).toarray()
    assert (rows @ rows[0]).round(6).tolist() == [1, 1, 0, 0, 0]
    assert rows[3].tolist() == [1] + [0] * (rows.shape[1] - 1)


def test_in_a_profile_close_numbers_are_alike():
    table = pd.DataFrame({"year": np.arange(1900.0, 2000)})
    rows = encode(table, learn_schema(table, as_profiles=True)).toarray()
    assert rows[50] @ rows[51] > 0.9
    assert rows[50] @ rows[70] == 0


def test_many_words_do_not_drown_a_category():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"text": [" ".join(f"w{word}" for word in rng.integers(200, size=30)) for _ in range(60)]})
    table["team"] = list("abc") * 20
    matrix = encode(table, learn_schema(table))
    rows = FeatureMap.fit(matrix)(matrix)
    is_same_team = np.arange(60) % 3 == 0
    assert (rows @ rows[0])[is_same_team].min() > (rows @ rows[0])[~is_same_team].max() + 0.5
