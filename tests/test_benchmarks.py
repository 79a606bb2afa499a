"""The runners work, on inputs too small to measure anything."""

import numpy as np
import pandas as pd
import torch

from benchmarks import common, leaks, paper_table, relations, slrgnn_encodings


def test_a_run_resumes_without_repeating_finished_jobs(tmp_path, write):
    graph = str(write("".join(f"{u},{(u + step) % 40}\n" for u in range(40) for step in (1, 2))))
    jobs = [{"graph": graph, "seed": seed, "method": "adamic-adar", "configurations": 0} for seed in (0, 1)]
    common.save(pd.DataFrame([jobs[0] | {"uniform": -1.0}]), tmp_path / "r.csv")
    kept, new = common.resume(tmp_path / "r.csv", jobs, paper_table.run, 1)["uniform"]
    assert kept == -1 < 50 < new
    assert len(pd.read_csv(tmp_path / "r.csv")) == 2


def test_one_way_arcs_find_links_in_a_random_graph(monkeypatch):
    monkeypatch.setattr(leaks, "EPOCHS", 60)
    honest, leaky = (leaks.run("random", leak, 0)[0]["auc"] for leak in ("none", "one-way arcs"))
    assert honest < 57 < 90 < leaky


def test_the_table_of_encoding_by_layer(write):
    graph = str(write("".join(f"{u},{(u + step) % 40}\n" for u in range(40) for step in (1, 2))))
    job = {"graph": graph, "conv": "gin", "encoding": "walk", "seed": 0}
    results = pd.DataFrame([job | row for row in slrgnn_encodings.run(**job)])
    assert slrgnn_encodings.auc_table(results)["Mean"].item() > 70


def test_relations_are_tested_on_a_graph_of_new_nodes(tmp_path):
    arrays = {}
    for prefix, size in (("", 60), ("ind_", 40)):
        forward = [(node, 4, node + 1) for node in range(size - 1)]
        backward = [(tail, 9, head) for head, _, tail in forward]
        parts = {"entities": range(size), "train": forward + backward[6:], "valid": backward[:3], "test": backward[3:6]}
        arrays |= {prefix + name: np.array(rows) for name, rows in parts.items()}
    np.savez(tmp_path / "chain.npz", **arrays)
    (row,) = relations.run("chain", "typed-paths", seed=0, most=0, threads=torch.get_num_threads(), folder=tmp_path)
    assert (row["triples"], row["mrr"]) == (6, 1)
