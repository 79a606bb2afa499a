"""Filtered MRR and Hits@K on the standard knowledge graphs, with their own splits. Resumes.

A data set is a file NAME.npz with the arrays `entities`, and `train`, `valid` and `test` of rows (head, relation,
tail). A model is fitted on `train` and makes its choices on `valid`. If the file also has `ind_entities`, `ind_train`,
`ind_valid` and `ind_test`, the model is tested on that graph of new nodes, on its validation and test triples together.

Both ends of each test triple are ranked among all nodes, and a tie takes the mean of its best and worst rank. Loops
are left out, as are test triples of a relation that training lacks.
"""

from __future__ import annotations

import functools
import os
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import dgl_slr as slr
from benchmarks import common
from dgl_slr.evaluation.filtered import HITS, filtered_ranks, rank_metrics
from dgl_slr.graph.links import Links
from dgl_slr.methods.registry import parse_method

SMALL = ["umls", "wn18rr_v1", "fb237_v1"]
LARGE = ["codex-s", "wn18rr", "fb15k237"]
METHODS = ["slr", "typed-paths", "complex"]


def read_triples(rows: np.ndarray, relations: np.ndarray) -> np.ndarray:
    """The distinct rows (head, relation, tail) of these relations as (source, target, relation), without loops."""
    triples = pd.DataFrame(rows[:, [0, 2, 1]].astype(np.int64)).drop_duplicates().to_numpy()
    return triples[(triples[:, 0] != triples[:, 1]) & np.isin(triples[:, 2], relations)]


def as_graph(num_nodes: int, triples: np.ndarray, relations: np.ndarray) -> slr.Network:
    """The directed graph of some triples. It keeps the nodes without links, and its ids are those of the file."""
    relation = np.searchsorted(relations, triples[:, 2])
    links = Links(num_nodes, triples[:, :2], directed=True, relation=relation, num_relations=len(relations))
    return slr.Network(links, relations=pd.Index(relations))


def run(
    graph: str, method: str, seed: int, most: int, threads: int, folder: Path, device: str = "cpu"
) -> list[common.Row]:
    warnings.simplefilter("ignore", slr.Notice)
    common.use_threads(threads)
    arrays = np.load(folder / f"{graph}.npz")
    relations = np.unique(arrays["train"][:, 1]).astype(np.int64)
    train, val, test = (read_triples(arrays[part], relations) for part in ("train", "valid", "test"))
    network = as_graph(len(arrays["entities"]), train, relations)
    model = parse_method(method, seed=seed, device=device, progress=False)
    if "ind_test" in arrays and model.learns_nodes:
        return [{"triples": 0}]  # Its vectors say nothing about other nodes.
    start = time.process_time()
    _, fit_seconds = common.timed(lambda: model.fit(network, val=val[~_is_link(network, val)]))
    fit_cpu_seconds = time.process_time() - start

    new_nodes = None
    if "ind_test" in arrays:
        seen, *hidden = (read_triples(arrays[f"ind_{part}"], relations) for part in ("train", "valid", "test"))
        new_nodes = as_graph(len(arrays["ind_entities"]), seen, relations)
        test = np.concatenate(hidden)
    asked = np.random.default_rng(0).permutation(test)[: most or None]
    ranks, rank_seconds = common.timed(lambda: filtered_ranks(model, asked, known=test, graph=new_nodes))
    costs = {"fit_s": fit_seconds, "fit_cpu_s": fit_cpu_seconds, "rank_s": rank_seconds}
    return [{"triples": len(asked), **rank_metrics(ranks), **costs}]


def _is_link(network: slr.Network, triples: np.ndarray) -> np.ndarray:
    numbered = np.column_stack([triples[:, :2], network.relations.get_indexer(triples[:, 2])])
    return network.links.find(numbered) >= 0


def main() -> None:
    parser = common.parser(__doc__, "relations", graphs=SMALL + LARGE, resumable=True, with_device=True)
    parser.add_argument("--folder", type=Path, default=Path(os.environ.get("DGL_SLR_DATA", ".")) / "relations")
    parser.add_argument("--methods", nargs="+", default=METHODS, help="names, with any settings: complex:dim=500")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--most", type=int, default=0, help="rank only this many test triples; 0 is all")
    parser.add_argument("--threads", type=int, default=1, help="for each job")
    options = parser.parse_args()
    jobs = [
        {"graph": graph, "method": method, "seed": seed, "most": options.most, "threads": options.threads}
        for seed in range(options.seeds)
        for graph in options.graphs
        for method in options.methods
    ]
    work = functools.partial(run, folder=options.folder, device=options.device)
    results = common.resume(options.output, jobs, work, options.jobs)
    by_run = results[results["triples"] > 0].groupby(["graph", "method"], sort=False)
    to_three_digits = functools.partial(common.mean_and_deviation, digits=3)
    table = by_run[["mrr", *(f"hits@{k}" for k in HITS)]].agg(to_three_digits)
    common.show(table.join(by_run[["fit_s", "rank_s"]].median()).reset_index())


if __name__ == "__main__":
    main()
