import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import karate, links_of
from pretended_device import pretended_device

import dgl_slr as slr

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

LIKES = [("ann", "Alien"), ("ann", "Up"), ("bob", "Alien"), ("bob", "Aliens"), ("cy", "Alien"), ("cy", "Aliens")]
LIKES += [("dee", "Up"), ("dee", "Cars")]


class PathCount(slr.Predictor):
    """Counts the walks of one to four steps, so every link on a short path has an effect."""

    name = "path-count"
    uses_kind = True
    uses_features = True

    def _fit(self, data, val):
        pass

    def _scorer(self, data):
        matrix = data.links.matrix.toarray()
        counts = sum(np.linalg.matrix_power(matrix, steps) for steps in range(1, 5))
        if data.features is not None:
            counts += matrix @ (data.features @ data.features.T).toarray()
        return lambda pairs: counts[pairs[:, 0], pairs[:, 1]]


def sentences(explained):
    return {reason.text: [route.text for route in reason.routes] for reason in explained.reasons}


def test_a_recommendation_is_explained_by_what_the_user_liked_and_by_who_is_like_them():
    explained = PathCount().fit(slr.as_network(LIKES, bipartite=True)).explain("ann", "Aliens")
    assert sentences(explained) == {
        "ann is linked to 1 node like Aliens": ["Alien (2 shared neighbours)"],
        "2 nodes like ann are linked to Aliens": ["bob (1 shared neighbour)", "cy (1 shared neighbour)"],
    }
    assert explained.evidence[["reason_effect", "effect"]].to_numpy().tolist() == [[2, 2], [2, 1], [2, 1]]


def test_nodes_go_by_their_display_names_or_else_by_their_side():
    table = pd.DataFrame({"userId": [1, 2, 2, 3], "movieId": [1, 1, 2, 3]})
    network = slr.as_network(table, bipartite=True, names=pd.Series({2: "Heat"}).rename_axis("movieId"))
    explained = PathCount().fit(network).explain(1, 2)
    assert (explained.source, explained.target, explained.names) == (1, 2, ("user 1", "Heat"))
    assert sentences(explained)["user 1 is linked to 1 node like Heat"] == ["movie 1 (1 shared neighbour)"]


def test_directions_are_shown_and_the_reverse_link_is_a_reason():
    network = slr.as_network(
        [("bob", "ann"), ("ann", "cy"), ("cy", "bob"), ("bob", "cy"), ("cy", "dee")], directed=True
    )
    assert sentences(PathCount().fit(network).explain("ann", "bob")) == {
        "bob already links to ann": ["ann <- bob"],
        "They have 1 neighbour in common": ["ann -> cy <-> bob"],
    }


def test_with_repeats_the_pair_s_own_past_is_a_reason():
    log = [("ann", "bob")] * 3 + [("bob", "cy")]
    explained = PathCount().fit(slr.as_network(log, repeats=True)).explain("ann", "bob")
    assert sentences(explained) == {"They have been linked 3 times before": ["ann - bob (3 times)"]}


def test_of_equal_clues_the_latest_is_shown():
    log = [("ann", f"film {time}", time) for time in range(20)] + [("bob", f"film {time}", 0) for time in range(21)]
    network = slr.as_network(pd.DataFrame(log, columns=["user", "film", "time"]), bipartite=True, time="time")
    found = sentences(PathCount().fit(network).explain("ann", "film 20", k=1))
    assert ["film 19 (1 shared neighbour; one of the latest links of ann)"] in found.values()


def test_a_node_with_only_features_is_explained_by_nodes_with_such_features():
    films = pd.DataFrame({"scary": [1, 1, 0, 0, 1], "funny": [0, 0, 1, 1, 0]}, ["Alien", "Aliens", "Up", "Cars", "It"])
    explained = PathCount().fit(slr.as_network(LIKES, bipartite=True), films).explain("ann", "It")
    assert sentences(explained) == {"ann is linked to 1 node with features like It": ["Alien"]}


def test_a_far_pair_is_explained_by_a_shortest_path_if_it_has_one():
    model = PathCount().fit(nx.disjoint_union(nx.path_graph(5), nx.path_graph(2)))
    assert sentences(model.explain(0, 4)) == {"The shortest path between them has 4 steps": ["0 - 1 - 2 - 3 - 4"]}
    assert "No short path" in repr(model.explain(0, 5))


def test_paths_over_the_same_relations_are_one_route():
    class LinkCount(PathCount):
        uses_relations = True

        def _scorer(self, data):
            return lambda triples: np.full(len(triples), len(data.links))

    facts = [("drug", "binds", "gene"), ("gene", "is in", "cell"), ("cell", "fails in", "flu")]
    facts += [fact for other in "xyz" for fact in [(other, "binds", "gene"), (other, "treats", "flu")]]
    explained = (
        LinkCount().fit(slr.as_network(facts, relation=1, directed=True)).explain("drug", "flu", relation="treats")
    )
    assert explained.evidence[["route", "effect"]].to_numpy().tolist() == [
        ["drug (binds ->) gene (<- binds) x (treats ->) flu (with 2 more such paths)", 3],
        ["drug (binds ->) gene (is in ->) cell (fails in ->) flu", 1],
    ]


def test_reasons_that_a_method_does_not_read_are_left_out():
    explained = slr.make_predictor("common-neighbors").fit(karate()).explain(0, 33)
    assert [(reason.text, reason.effect) for reason in explained.reasons] == [("They have 4 neighbours in common", 4)]
    assert explained.is_exact
    assert explained.signals.empty


def test_a_signal_s_effect_is_the_score_lost_when_its_inputs_are_usual():
    model = slr.SLR(steps=0).fit(karate())
    explained = pickle.loads(pickle.dumps(model.explain(0, 33, k=1)))
    assert set(explained.inputs["meaning"]) == set(explained.signals["signal"])
    assert "cosine" not in repr(explained)

    net = model.net
    encoded = net.encode(links_of(karate()))
    inputs = encoded.encoder(encoded.encoder.graph.tensor(np.array([[0, 33]])))
    signal, _, effect = explained.signals.iloc[0]
    columns = [net.inputs.pairs.index(name) for name in explained.inputs.query("meaning == @signal")["input"]]
    inputs.encoding[0, columns] = net.readout.head.standardize.mean[columns]
    assert effect == pytest.approx(explained.score - net.readout(encoded.states, inputs).item(), abs=1e-3)


CLUSTERED = links_of(nx.powerlaw_cluster_graph(400, 3, 0.6, seed=0))


@pytest.mark.parametrize(
    "properties",
    [{}, {"directed": True}, {"directed": True, "relation": np.arange(len(CLUSTERED)) % 3}],
    ids=["plain", "directed", "relations"],
)
def test_estimated_effects_are_near_the_exact_ones(properties):
    model = slr.SLR(steps=10 if "relation" in properties else 0).fit(slr.Network(CLUSTERED.replace(**properties)))
    best = model.recommend([30], k=1).astype(object).iloc[0]
    asked = {"source": best["source"], "target": best["target"], "relation": best.get("relation"), "k": 1}
    estimated, exact = (model.explain(**asked, exact=exact) for exact in (None, True))
    assert (estimated.is_exact, exact.is_exact) == (False, True)
    both = estimated.evidence.merge(exact.evidence, on="route")
    estimates, truths = (both.filter(like=f"effect{suffix}").to_numpy() for suffix in ("_x", "_y"))
    assert len(both) >= 2
    assert np.abs(estimates - truths).mean() < 0.35 * np.abs(truths).mean()


def test_exact_must_be_a_truth_value():
    with pytest.raises(slr.InputError, match="exact must be True, False or None, got 'no'"):
        slr.make_predictor("katz").fit(karate()).explain(0, 33, exact="no")


@pytest.mark.parametrize("options", [{"bipartite": True}, {"directed": True}], ids=["bipartite", "directed"])
def test_a_device_estimates_as_the_cpu_does_with_every_block(options, monkeypatch, tmp_path):
    log = nx.to_pandas_edgelist(karate()).assign(weight=np.arange(1, 79), time=np.arange(78))
    network = slr.as_network(pd.concat([log, log[:20]]), weight=True, time=True, repeats=True, **options)
    features = np.random.default_rng(0).normal(size=(network.num_nodes, 3))
    slr.SLR(steps=2, views=1, device="cpu").fit(network, features).save(tmp_path / "m.slr")
    # The pair is a link, and one of its ends has only one other.
    expected = slr.load(tmp_path / "m.slr").explain(0, 12, k=1, exact=False).evidence
    with pretended_device(monkeypatch):
        found = slr.load(tmp_path / "m.slr").explain(0, 12, k=1, exact=False).evidence
    assert np.isfinite(expected["effect"]).all()
    assert np.allclose(found["reason_effect"], expected["reason_effect"], atol=0.05)
