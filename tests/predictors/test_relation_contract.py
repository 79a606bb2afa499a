"""What every predictor that reads relations promises, for each relation."""

import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import dgl

import dgl_slr as slr
from dgl_slr.methods import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

# Each method that reads relations, with settings that make it quick.
QUICK = {
    "slr": {"steps": 25},
    "complex": {"dim": 16, "epochs": 15, "regularization": 0.03},
    "typed-paths": {"rules": 20, "examples": 30},
}
RELATIONS = ["knows", "leads", "reports to"]
NUM_PEOPLE = 24
ALL_PAIRS = np.array(list(itertools.permutations(range(NUM_PEOPLE), 2)))


def make(method):
    return slr.make_predictor(method, **QUICK[method], device="cpu", progress=False)


def same(first, second):
    return np.allclose(first, second, rtol=0, atol=1e-4)


def company(num_people=NUM_PEOPLE):
    """Teams of six, in which all know each other, and two lead the others, who report to them."""
    rows = []
    for first, second in itertools.permutations(range(num_people), 2):
        if first // 6 == second // 6:
            if (first + second) % 5:
                rows.append((first, second, "knows"))
            if first % 6 < 2 <= second % 6:
                rows += [(first, second, "leads"), (second, first, "reports to")]
    return pd.DataFrame(rows, columns=["source", "target", "relation"])


def directed(table, **options):
    return slr.as_network(table, relation="relation", directed=True, **options)


@pytest.fixture(scope="module", params=QUICK)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def model(method):
    return make(method).fit(directed(company()))


def test_every_method_that_reads_relations_is_tested():
    assert {name for name, method in METHODS.items() if method.uses_relations} == set(QUICK)


@pytest.mark.parametrize("relation", RELATIONS)
def test_a_score_stands_alone(model, relation):
    scores = model.predict(ALL_PAIRS, relation=relation)
    assert len(set(scores)) > 3
    order = np.random.default_rng(0).permutation(len(ALL_PAIRS))
    assert same(model.predict(ALL_PAIRS[order], relation=relation), scores[order])
    assert same([model.predict(ALL_PAIRS[[row]], relation=relation)[0] for row in order[:10]], scores[order[:10]])
    for end in (0, 1):
        rows = ALL_PAIRS[:, end] == 3
        assert same(model.predict(ALL_PAIRS[rows], relation=relation), scores[rows])
    mixed = np.resize(RELATIONS, len(ALL_PAIRS))
    assert same(model.predict(ALL_PAIRS, relation=mixed)[mixed == relation], scores[mixed == relation])


@pytest.mark.parametrize("relation", RELATIONS)
def test_renumbering_changes_no_score(model, relation):
    shuffled = company().sample(frac=1, random_state=0)
    shuffled["relation"] = pd.Categorical(shuffled["relation"], RELATIONS[::-1])
    scores = model.predict(ALL_PAIRS, relation=relation, graph=shuffled)
    assert same(scores, model.predict(ALL_PAIRS, relation=relation))


@pytest.mark.parametrize("relation", RELATIONS)
def test_recommend_is_brute_force(model, relation):
    new_pairs = ALL_PAIRS[~model.has_seen(ALL_PAIRS, relation=relation)]
    scores = model.predict(new_pairs, relation=relation)
    table = model.recommend(k=20, relation=relation)
    assert list(table) == ["source", "target", "relation", "score"]
    assert same(table["score"], np.sort(scores)[::-1][:20])
    assert same(table["score"], model.predict(table))
    for end, direction in enumerate(["out", "in"]):
        table = model.recommend([2, 7], k=3, relation=relation, direction=direction)
        assert table.iloc[:, end].tolist() == [2, 2, 2, 7, 7, 7]
        assert same(table["score"][:3], np.sort(scores[new_pairs[:, end] == 2])[::-1][:3])


def test_without_directions_the_order_of_a_pair_does_not_matter(method):
    model = make(method).fit(slr.as_network(company(), relation="relation"))
    for relation in RELATIONS:
        assert same(model.predict(ALL_PAIRS, relation=relation), model.predict(ALL_PAIRS[:, ::-1], relation=relation))


def test_a_fit_repeats_and_survives_a_save(method, model, tmp_path):
    make(method).fit(directed(company())).save(tmp_path / "m.slr")
    loaded = slr.load(tmp_path / "m.slr", device="cpu")
    pd.testing.assert_frame_equal(loaded.recommend(k=500), model.recommend(k=500), check_exact=True)
    pd.testing.assert_frame_equal(loaded.classify(ALL_PAIRS), model.classify(ALL_PAIRS), check_exact=True)


def test_a_graph_of_new_nodes_that_lacks_a_relation(model):
    other = company(12).query("relation != 'knows'").map(lambda cell: f"new {cell}" if cell in range(12) else cell)
    table = model.recommend(["new 2"], k=40, graph=other)
    assert set(table["relation"]) == set(RELATIONS)
    assert np.isfinite(table["score"]).all()


def test_it_finds_structure_and_tells_relations_apart(method):
    split = slr.split_links(directed(company(60)), val=0.05, test=0.1)
    model = make(method).fit(split.train, val=split.val)
    assert slr.evaluate(model, split)["mrr"] > 0.5
    ranked = split.test.pos[split.test.pos[:, 2] != "knows"]
    probabilities = model.classify(ranked)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert (probabilities[["leads", "reports to"]].idxmax(axis=1) == ranked[:, 2]).mean() > 0.9


def test_random_relations_on_a_random_graph_score_at_chance(method):
    rng = np.random.default_rng(0)
    triples = np.column_stack([rng.integers(200, size=(3000, 2)), rng.integers(3, size=3000)])
    split = slr.split_links(slr.as_network(triples, relation=2, directed=True), val=0.15, test=0.2)
    model = make(method).fit(split.train, val=split.val)
    for part in (split.val, split.test):
        assert slr.evaluation.auc(model.predict(part.pos), model.predict(part.neg)) == pytest.approx(0.5, abs=0.06)
    mrr_of_guessing = np.mean(1 / np.arange(1, 196))
    assert slr.evaluate(model, split)["mrr"] == pytest.approx(mrr_of_guessing, abs=0.012)
    guesses = model.classify(split.test.pos).idxmax(axis=1)
    assert (guesses == split.test.pos[:, 2]).mean() == pytest.approx(1 / 3, abs=0.06)


def test_probabilities_explanations_and_doubts(model):
    near, far, loop = model.predict_proba([(2, 3), (2, 20), (2, 2)], relation="knows")
    assert 1 > near > far > loop == 0
    explained = model.explain(2, 3, k=1, relation="knows")
    assert same(explained.score, model.predict([(2, 3, "knows")]))
    assert "reports to ->" in repr(explained)
    assert model.has_seen(model.doubtful(k=3)).all()


def test_sides_weights_times_and_features(method):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers([12, 9, 2, 5, 50], size=(90, 5)), columns=["a", "b", "sign", "stars", "day"])
    table["stars"] += 1
    network = slr.as_network(table, relation="sign", weight="stars", time="day", bipartite=True)
    model = make(method).fit(network, rng.normal(size=(network.num_nodes, 3)))
    for direction, column in [("out", "source"), ("in", "target")]:
        suggested = model.recommend(3, k=4, direction=direction)
        assert suggested[column].tolist() == [3] * 4
        assert same(suggested["score"], model.predict(suggested))
    pair = [(("source", 3), ("target", 4))]
    assert same(model.predict(pair, relation=1), model.predict([pair[0][::-1]], relation=1))


def test_node_types(method):
    rng = np.random.default_rng(0)
    edge_types = [("drug", "binds", "gene"), ("gene", "causes", "disease"), ("drug", "treats", "disease")]
    graph = dgl.heterograph({edge_type: tuple(rng.integers(8, size=(2, 25))) for edge_type in edge_types})
    model = make(method).fit(graph)
    assert set(model.recommend(("drug", 0), k=99)["relation"]) == {"binds", "treats"}
    table = model.recommend(k=999)
    assert len(table) == model.network.links.num_non_links
    assert same(table["score"], model.predict(table))
    assert model.classify([(("drug", 0), ("gene", 1))])["binds"].tolist() == [1]


def test_the_least_that_can_be_fitted(method):
    table = make(method).fit(slr.as_network([(0, 1, "a"), (1, 0, "b")], relation=2, directed=True)).recommend()
    assert len(table) == 2
    assert np.isfinite(table["score"]).all()
