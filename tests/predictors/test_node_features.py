import numpy as np
import pandas as pd
import pytest
from helpers import dgl

import dgl_slr as slr
from dgl_slr.encodings.features import FeatureMap
from dgl_slr.predictors.node_features import first_features

GENRES = ["Drama|War", "Comedy|Family", "Horror|War"]
# Each user likes films of one genre. The films 30 to 35 have no link.
LIKES = pd.DataFrame(
    [(user, film) for user in range(40) for film in range(user % 3, 30, 3) if (user * 7 + film) % 5 < 3],
    columns=["userId", "movieId"],
)
FILMS = pd.DataFrame(
    [(film, f"Film {film} ({1960 + film})", GENRES[film % 3]) for film in range(36)],
    columns=["movieId", "title", "genres"],
)


class FeatureSum(slr.Predictor):
    """A score that shows the target's features, and the size of the graph that it was computed on."""

    name = "feature-sum"
    uses_features = True

    def _fit(self, data, val):
        assert not data.num_unlinked

    def _scorer(self, data):
        sums = data.features @ np.arange(data.features.shape[1])
        return lambda pairs: sums[pairs].sum(axis=1) + 1000 * data.links.num_nodes


@pytest.fixture(scope="module")
def network():
    return slr.as_network(LIKES, bipartite=True)


@pytest.fixture(scope="module")
def model(network):
    return slr.SLR(steps=5, views=2).fit(network, FILMS, names="title")


def matrix_of(features, network):
    return first_features(features, network)[0].matrix.toarray()


@pytest.mark.parametrize(
    "form",
    [
        lambda path: FILMS.set_index("movieId"),
        lambda path: FILMS[["title", "genres", "movieId"]],
        lambda path: FILMS.rename(columns={"movieId": "film_id"}),
        lambda path: FILMS.set_index("movieId").rename_axis("target"),
        lambda path: FILMS.drop(columns="movieId").set_axis([("target", film) for film in range(36)]),
        lambda path: {"movieId": FILMS},
        lambda path: path,
    ],
)
def test_a_table_belongs_to_the_side_that_its_ids_are_named_after(network, form, tmp_path):
    FILMS.to_csv(tmp_path / "films.csv", index=False)
    matrix = matrix_of(form(tmp_path / "films.csv"), network)
    assert np.array_equal(matrix, matrix_of(FILMS, network))
    assert matrix.any(axis=1).tolist() == [False] * 40 + [True] * 36


def test_ids_of_no_known_side_are_refused(network):
    with pytest.raises(slr.InputError, match="on both sides.*'userId', 'movieId'"):
        first_features(FILMS.rename(columns={"movieId": "id"}), network)


def test_each_side_can_have_a_table(network):
    users = pd.DataFrame({"age": np.arange(40.0)})
    assert matrix_of({"userId": users, "movieId": FILMS}, network).any(axis=1).all()


def test_a_node_without_a_row_is_mapped_to_zero(network):
    matrix = first_features(FILMS, network)[0].matrix[:70]
    rows = FeatureMap.fit(matrix)(matrix)
    assert not rows[:40].any()
    assert np.allclose(rows[40:].mean(axis=0), 0, atol=1e-6)


def test_further_rows_change_neither_the_fit_nor_the_scores_of_linked_nodes(model, network):
    pairs = [(user, film) for user in range(5) for film in range(30)]
    without = slr.SLR(steps=5, views=2).fit(network, FILMS[:30])
    assert np.allclose(model.predict([*pairs, (0, 33)])[:-1], without.predict(pairs), atol=1e-5)
    assert model.network.num_nodes == network.num_nodes
    assert model.base_rate == without.base_rate
    assert np.allclose(without.predict([(0, 33)], features=FILMS), model.predict([(0, 33)]), atol=1e-5)
    assert np.allclose(without.predict([(0, 33)], features=FILMS[30:]), model.predict([(0, 33)]), atol=1e-5)


def test_a_node_with_only_a_row_is_recommended_explained_and_saved(model, tmp_path):
    model.save(tmp_path / "model.slr")
    top = slr.load(tmp_path / "model.slr").recommend(0, k=99)
    assert set(range(30, 36)) < set(top.target)
    assert np.allclose(top.score, model.predict(top), atol=1e-5)
    assert top.target_name.tolist() == FILMS.title[top.target].tolist()
    assert set(top.source_name) == {"0"}
    assert not model.has_seen([(0, 33)])[0]
    for film in (1, 33):
        assert model.explain(0, film).score == pytest.approx(model.predict([(0, film)])[0], abs=1e-4)


def test_a_new_row_may_reuse_an_id_of_the_other_side():
    network = slr.as_network(LIKES.assign(movieId=LIKES.movieId + 100), bipartite=True)
    films = FILMS.assign(movieId=[*range(100, 130), *range(6)])
    model = FeatureSum().fit(network, films)
    assert not model.network.reuses_ids
    assert model.predict([(3, 3), (3, 103)]).astype(int).tolist() == pytest.approx([76_000, 70_000], abs=100)


def test_a_later_table_changes_only_the_rows_that_it_has(network):
    model = FeatureSum().fit(network, FILMS)
    changed = model.predict([(0, 1), (0, 2)], features=FILMS[1:2].assign(genres="Drama"))
    assert (changed == model.predict([(0, 1), (0, 2)])).tolist() == [False, True]


def test_a_table_is_keyed_by_a_node_type():
    graph = dgl.heterograph({("user", "likes", "film"): ([0, 1], [0, 1]), ("user", "knows", "user"): ([0], [1])})
    found, _ = first_features(pd.DataFrame({"year": [1, 2, 3]}).rename_axis("film"), slr.as_network(graph))
    assert found.network.labels[found.matrix.toarray().any(axis=1)].tolist() == [("film", 0), ("film", 1), ("film", 2)]


def test_a_method_without_features_shows_names_too(network):
    model = slr.make_predictor("resource-allocation").fit(network, FILMS, names="title")
    top = model.recommend([("movieId", 4)], k=1)
    assert top[["target", "target_name"]].to_numpy().tolist() == [[4, "Film 4 (1964)"]]
    with pytest.raises(slr.InputError, match="no table of features"):
        model.fit(network, names="title")
    with pytest.raises(slr.InputError, match="no column 'name'"):
        model.fit(network, FILMS, names="name")


def test_a_footer_and_a_repeated_id_become_no_nodes(network):
    table = pd.concat([FILMS, FILMS[35:], FILMS[:1].assign(movieId="Total")], ignore_index=True).set_index("movieId")
    with pytest.warns(slr.Notice) as caught:
        found, _ = first_features(table, network)
    assert found.network.ids[70:].tolist() == [30, 31, 32, 33, 34]
    assert [str(each.message).split(",")[0] for each in caught] == [
        "Left out the features of 35",
        "Left out the features of 'Total'",
    ]
