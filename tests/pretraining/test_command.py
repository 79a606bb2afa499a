import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import karate, links_of

import dgl_slr as slr
from dgl_slr.graph.links import Links
from dgl_slr.methods.slr.training import Trainer
from dgl_slr.nn.slr.weights import read_weights
from dgl_slr.pretraining import command, corpus, generators, run, stream

SMALL = ["--steps=12", "--batch-links=1", "--steps-per-batch=2", "--kept-batches=3", "--first-batches=2", "--workers=0"]


def write_corpus(folder, graphs):
    folder.mkdir()
    pd.DataFrame({"name": list(graphs), "family": list(graphs)}).to_csv(folder / "index.csv", index=False)
    np.savez(
        folder / "graphs.npz",
        num_nodes=[links.num_nodes for links in graphs.values()],
        edge_ptr=np.cumsum([0, *map(len, graphs.values())]),
        edges=np.concatenate([links.ends for links in graphs.values()]),
    )
    return folder


@pytest.fixture
def folder(tmp_path):
    return write_corpus(tmp_path / "corpus", {"club": links_of(karate()), "caves": links_of(nx.ring_of_cliques(9, 5))})


def pretrain(folder, name, *options):
    output = folder.parent / name
    command.main([str(folder), str(output), "--device=cpu", *SMALL, *options])
    return output


def test_an_interrupted_run_goes_on_and_gives_the_same_weights(folder, monkeypatch):
    monkeypatch.setattr(run, "_CHECKPOINT_STEPS", 4)
    whole = pretrain(folder, "whole.safetensors")
    step, calls = Trainer.step, []

    def interrupted(*arguments, **options):
        calls.append(1)
        if len(calls) == 10:
            raise KeyboardInterrupt
        return step(*arguments, **options)

    monkeypatch.setattr(Trainer, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        pretrain(folder, "resumed.safetensors")
    assert pretrain(folder, "resumed.safetensors").read_bytes() == whole.read_bytes()
    assert len(calls) == 10 + 4
    assert all(tensor.abs().max() < 20 for tensor in read_weights(whole).tensors.values())
    assert sorted(path.name for path in folder.parent.iterdir()) == [
        "corpus",
        "resumed.safetensors",
        "whole.safetensors",
    ]


def test_the_weights_serve_a_predictor_and_held_out_families_are_reported(folder, capsys):
    output = pretrain(folder, "small.safetensors", "--hidden-feats=8", "--held-out", "caves")
    assert capsys.readouterr().out.splitlines()[-2].startswith("caves")
    assert read_weights(output).recipe["held_out"] == ["caves"]
    model = slr.SLR(pretrained=output, hidden_feats=8, steps=0, device="cpu").fit(karate())
    expected = slr.nn.SLRNet.pretrained(output)(model.network.links, [(0, 9)])
    assert model.predict([(0, 9)]) == pytest.approx(expected.item(), abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--held-out", "mice"], "one of caves, club"),
        (["--held-out", "caves", "club"], "nothing is left"),
        (["--steps=0"], "steps must"),
    ],
)
def test_bad_options(folder, capsys, options, message):
    with pytest.raises(SystemExit):
        pretrain(folder, "w.safetensors", *options)
    assert message in capsys.readouterr().err


def test_a_folder_that_is_no_corpus(tmp_path):
    with pytest.raises(slr.InputError, match="not a corpus with an index.csv"):
        corpus.read_corpus(tmp_path)


def test_an_evaluation_graph_is_refused_under_any_name_and_with_small_changes(tmp_path, usair):
    rng = np.random.default_rng(0)
    disguised = Links(400, rng.permutation(400)[rng.permutation(usair.links.ends)[30:]])
    with pytest.raises(slr.InputError, match="'5a3f' has the size and the degrees of USAir"):
        corpus.read_corpus(write_corpus(tmp_path / "corpus", {"5a3f": disguised}))


def test_the_guard_knows_the_graphs_that_results_are_reported_on(data_folder):
    known = corpus.evaluation_fingerprints().values()
    graphs = [slr.datasets.load(name).links for name in slr.datasets.NAMES]
    for path in [*data_folder.glob("unseen/*.npz"), *data_folder.glob("planetoid/*.npz")]:
        graphs.append(slr.as_network(pd.DataFrame(np.load(path)["edges"]), bipartite=False).links)
    for links in graphs:
        assert any(corpus.Fingerprint.of(links).matches(other) for other in known)


def test_the_shipped_weights_come_from_the_default_recipe_and_the_corpus(data_folder):
    recipe = read_weights().recipe
    assert {name: recipe[name] for name in run.Recipe._fields} == run.Recipe()._asdict() | {"held_out": []}
    assert recipe["corpus_sha256"] == command._checksum(corpus.read_corpus(data_folder / "corpus"))


@pytest.mark.parametrize("seed", range(20))
def test_generated_graphs_are_simple(seed):
    rng = np.random.default_rng(seed)
    undirected = generators.generate(rng)
    directed = generators.with_directions(undirected, rng)
    assert len(directed.undirected) == len(undirected)
    for links in (undirected, directed, generators.generate_directed(rng)):
        assert len(np.unique(links.keys(links.ends))) == len(links) > 0
        assert links.could_link(links.ends).all()


def test_sides_are_found_only_in_bipartite_graphs():
    rng, grid = np.random.default_rng(0), links_of(nx.grid_2d_graph(4, 5))
    side = stream.two_sides(grid, rng)
    assert (side[grid.ends[:, 0]] != side[grid.ends[:, 1]]).all()
    assert stream.two_sides(links_of(nx.cycle_graph(9)), rng) is None


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_workers_give_the_batches_of_one_process(folder):
    source = stream.BatchStream(corpus.read_corpus(folder), seed=0, batch_links=1)
    alone, shared = (list(run._batches(source, range(3), workers, torch.device("cpu"))) for workers in (0, 1))
    torch.testing.assert_close(alone, shared, equal_nan=True, atol=1e-2, rtol=0)
