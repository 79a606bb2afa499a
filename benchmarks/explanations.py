"""How well the effects that `explain` estimates agree with running the model again without the links.

Each pair is the best suggestion for a node. Half of the nodes are drawn uniformly, and half by their degree. The
effects are those of each reason and of its two most promising routes.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import dgl_slr as slr
from benchmarks import common
from dgl_slr.graph.triple_ids import link_numbers
from dgl_slr.predictors.effects import LinkEffects
from dgl_slr.predictors.evidence import Search
from dgl_slr.predictors.explaining import find_groups
from dgl_slr.predictors.inspection import inspector_of

NUM_ROUTES = 2
NUM_USERS = 150
NUM_MESSAGES = 15_000


def messages(folder: Path) -> pd.DataFrame:
    path = folder / "typed" / "temporal_CollegeMsg.txt.gz"
    return pd.read_csv(path, sep=" ", names=["source", "target", "time"], comment="#").head(NUM_MESSAGES)


def likes(folder: Path, time: str | None = None) -> slr.Network:
    table = pd.read_csv(folder / "ratings" / "ratings.csv.gz").query(f"rating >= 4 and userId <= {NUM_USERS}")
    columns = ["userId", "movieId"] if time is None else ["userId", "movieId", time]
    return slr.as_network(table[columns], bipartite=True, time=time)


def facts(folder: Path) -> slr.Network:
    table = pd.DataFrame(np.load(folder / "relations" / "fb237_v1.npz")["train"], columns=["source", "type", "target"])
    return slr.as_network(table, relation="type", directed=True)


def films(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / "ratings" / "movies.csv.gz", index_col="movieId")


# The arguments of `fit`, from the folder of data.
GRAPHS: dict[str, Callable[[Path], tuple]] = {
    "YST": lambda folder: (common.network("YST"),),
    "Power": lambda folder: (common.network("Power"),),
    "CollegeMsg, directed": lambda folder: (slr.as_network(messages(folder)[["source", "target"]], directed=True),),
    "CollegeMsg, repeats": lambda folder: (slr.as_network(messages(folder), time="time", repeats=True),),
    "MovieLens": lambda folder: (likes(folder),),
    "MovieLens, times and features": lambda folder: (likes(folder, time="timestamp"), films(folder)),
    "FB15k-237 v1": lambda folder: (facts(folder),),
}


@torch.no_grad()
def effects(model: slr.Predictor, num_pairs: int) -> pd.DataFrame:
    """A row for each removal: whether it is that of a whole reason, and its estimated and exact effects."""
    network = model.network
    data = model._choose(None, None)[1].linked
    rng = np.random.default_rng(0)
    sources = data.links.oriented(data.links.ends)[:, 0]
    nodes = np.union1d(rng.choice(sources, num_pairs // 2), rng.choice(np.unique(sources), num_pairs // 2))
    best = model.recommend(network.labels[nodes], k=1, among=network.labels)
    rows = []
    for pair in link_numbers(network, best, None)[:, None]:
        groups = find_groups(model, data, Search(data.links, pair, NUM_ROUTES))
        removals = [(clue.removed, False) for group in groups for clue in group.clues[:NUM_ROUTES]]
        removals += [(group.removed, True) for group in groups if group.size > NUM_ROUTES]
        all_ids = [ids for ids, _ in removals]
        estimated, exact = (LinkEffects(model, data, pair, all_ids, way) for way in (inspector_of(model, data), None))
        rows += [(is_reason, estimated[ids], exact[ids]) for ids, is_reason in removals]
    return pd.DataFrame(rows, columns=["is_reason", "estimated", "exact"])


def agreement(name: str, table: pd.DataFrame) -> list[common.Row]:
    return [
        {
            "graph": name,
            "of": "reasons" if is_reason else "routes",
            "count": len(part),
            "correlation": part["estimated"].corr(part["exact"]),
            "mean effect": part["exact"].abs().mean(),
            "mean error": (part["estimated"] - part["exact"]).abs().mean(),
        }
        for is_reason, part in table.groupby("is_reason")
    ]


def main() -> None:
    parser = common.parser(__doc__, "explanations", GRAPHS)
    parser.add_argument("--data", type=Path, required=True, help="a folder with typed/, ratings/ and relations/")
    parser.add_argument("--pairs", type=int, default=8)
    options = parser.parse_args()
    warnings.simplefilter("ignore", slr.Notice)
    rows = []
    for name in options.graphs:
        model = slr.SLR(device="cpu", progress=False).fit(*GRAPHS[name](options.data))
        rows += agreement(name, effects(model, options.pairs))
    common.report(rows, options.output)


if __name__ == "__main__":
    main()
