"""Two processes on loopback."""

import os
import socket
import subprocess
import sys
import textwrap

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import dgl_slr as slr


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    split = slr.split_links(nx.powerlaw_cluster_graph(1200, 4, 0.8, seed=0), val=0, test=0.2)
    model = slr.SLR(steps=30, views=10, device="cpu").fit(split.train)
    model.save(folder / "one.slr")
    pairs = np.random.default_rng(0).integers(1200, size=(40_000, 2))
    pd.DataFrame(pairs, columns=["source", "target"]).to_csv(folder / "pairs.csv", index=False)
    slr.write_table(split.train.link_table(split.train.links.ends), folder / "edges.csv")
    return folder, split, model, pairs


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def two_ranks(folder, code):
    """Run a program as torchrun would, but without a launcher that stops one rank when the other dies."""
    shared = os.environ | {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
    shared |= {"OMP_NUM_THREADS": "1", "LOCAL_WORLD_SIZE": "2"}
    command, pipes = [sys.executable, "-c", textwrap.dedent(code)], dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    ranks = [
        subprocess.Popen(command, cwd=folder, text=True, env=shared | {"RANK": rank, "LOCAL_RANK": rank}, **pipes)
        for rank in "01"
    ]
    try:
        return [(*process.communicate(timeout=300), process.returncode) for process in ranks]
    finally:
        for process in ranks:
            process.kill()


def test_torchrun_fits_as_well_as_one_process(job):
    folder, split, model, _ = job
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = ["-m", "dgl_slr", "fit", "edges.csv", "-o", "two.slr", "--method", "slr:steps=30:views=10"]
    result = subprocess.run(
        [sys.executable, *launcher, f"--master-port={free_port()}", *command, "--checkpoint", "kept"],
        cwd=folder, capture_output=True, text=True, timeout=300,
    )  # fmt: skip
    assert (result.returncode, result.stderr.count("Saved the model")) == (0, 1), result.stderr
    assert not any((folder / "kept").iterdir())
    two = slr.load(folder / "two.slr")
    scores = [two.predict(pairs, graph=split.train) for pairs in (split.test.pos, split.test.neg)]
    assert slr.evaluation.auc(*scores) == pytest.approx(slr.evaluate(model, split)["auc"], abs=0.01)


def test_the_process_group_ends_with_its_context(job):
    results = two_ranks(
        job[0],
        """
        import weakref, networkx as nx, torch, dgl_slr as slr

        with slr.across_ranks():
            group = weakref.ref(torch.distributed.group.WORLD)
            model = slr.SLR(steps=2, views=2, device="cpu").fit(nx.karate_club_graph())
        print(group())
        """,
    )
    assert [(out.strip(), status) for out, _, status in results] == [("None", 0)] * 2, results


def test_two_ranks_fit_one_model_of_relations(tmp_path):
    results = two_ranks(
        tmp_path,
        """
        import numpy as np, pandas as pd, dgl_slr as slr

        triples = np.random.default_rng(0).integers([40, 40, 3], size=(300, 3))
        network = slr.as_network(triples, relation=2, directed=True)
        with slr.across_ranks() as rank:
            model = slr.SLR(steps=4, device="cpu").fit(network)
            shared = model.recommend(k=20)
        pd.testing.assert_frame_equal(shared, model.recommend(k=20), atol=1e-4)
        shared.to_pickle(f"{rank}.pkl")
        """,
    )
    assert [status for *_, status in results] == [0, 0], results
    pd.testing.assert_frame_equal(*(pd.read_pickle(tmp_path / f"{rank}.pkl") for rank in (0, 1)), check_exact=True)


def test_shared_results_equal_those_of_one_process(job):
    folder, _, model, pairs = job
    results = two_ranks(
        folder,
        """
        import pandas as pd, pytest, dgl_slr as slr
        from dgl_slr.pairs.encoder import PairEncoder
        from dgl_slr.predictors import ranking

        ranking._BLOCK_PAIRS, counts, encode = 20_000, [], PairEncoder.__call__
        PairEncoder.__call__ = lambda self, pairs: counts.append(len(pairs)) or encode(self, pairs)
        model, pairs = slr.load("one.slr", device="cpu"), pd.read_csv("pairs.csv")
        with slr.across_ranks() as rank:
            found = [model.predict(pairs), sum(counts), model.recommend(k=50), model.recommend(range(99), k=3)]
            found.append(model.recommend(range(99), k=3, exhaustive=False))
            found.append(slr.SLR(steps=4, views=3, device="cpu").fit(model.network).predict(pairs[:9]))
            with pytest.raises(slr.InputError, match="same pairs"):
                model.predict(pairs[rank:])
            with pytest.raises(slr.InputError, match="same request"):
                model.recommend([rank])
            model.save("again.slr")
            found.append(slr.load("again.slr", device="cpu").predict_proba(pairs[:99]))
            model.net.readout.head.out.bias.data += rank
            with pytest.raises(slr.InputError, match="same model"):
                model.predict(pairs)
        pd.to_pickle(found, f"{rank}.pkl")
        """,
    )
    assert [status for *_, status in results] == [0, 0], results
    first, second = (pd.read_pickle(folder / f"{rank}.pkl") for rank in (0, 1))
    assert first[1] + second[1] == len(pairs) > 1.5 * max(first[1], second[1])
    assert np.array_equal(first[5], second[5])
    assert np.allclose(first[0], model.predict(pairs), atol=1e-5)
    assert np.allclose(first[6], model.predict_proba(pairs[:99]), rtol=0.05)
    alone = [model.recommend(k=50), *(model.recommend(range(99), k=3, exhaustive=all_) for all_ in (True, False))]
    for tables in (first[2:5], second[2:5]):
        for shared, own in zip(tables, alone, strict=True):
            pd.testing.assert_frame_equal(shared, own, atol=1e-5)


@pytest.mark.parametrize("output", [[], ["-o", "scores.csv"]])
def test_a_rank_that_dies_gives_an_error_and_no_output(job, output):
    folder = job[0]
    before = set(folder.iterdir())
    (out, error, status), _ = two_ranks(
        folder,
        f"""
        import os, dgl_slr as slr
        from dgl_slr.cli.main import main
        from dgl_slr.io.text import parsing

        parsing.BLOCK_BYTES, calls, predict = 50_000, [], slr.SLR._score_together

        def dying(*arguments, **more):
            calls.append(1)
            return os._exit(9) if os.environ["RANK"] == "1" and len(calls) == 3 else predict(*arguments, **more)

        slr.SLR._score_together = dying
        main(["predict", "one.slr", "pairs.csv", *{output}])
        """,
    )
    assert (out, status) == ("", 2)
    assert "Error: another process has stopped" in error
    assert set(folder.iterdir()) == before
