"""Recommending, beside a simple baseline for each task: films with and without times, new films, messages. Resumes.

The folder holds ratings/ratings.csv.gz and ratings/movies.csv.gz (MovieLens ml-latest-small), ratings/gowalla.npz
(the arrays "train" and "test" of LightGCN's split) and typed/temporal_CollegeMsg.txt.gz (SNAP).
"""

from __future__ import annotations

import functools
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import dgl_slr as slr
from benchmarks import common
from dgl_slr.evaluation.top_k import recall_and_ndcg

K = 20
NUM_NEW_FILMS = 300
LEAST_LIKES = 10  # Of a film that is made new.
NUM_PAIRS = 300
MONTH_STARTS = (60, 90, 120)  # In days. The model is fitted at the first, and only updated afterwards.
DECAY_DAYS = 7


def figures(method: str, top: pd.DataFrame, test: pd.DataFrame) -> common.Row:
    """Recall and NDCG of each user's rows in `top`, best first. Both tables start with a user and an item."""
    listed, hidden = (pd.MultiIndex.from_frame(table.iloc[:, :2]) for table in (top, test))
    num_hidden = test.iloc[:, 0].value_counts()
    is_hit = listed.isin(hidden)
    rows = num_hidden.index.get_indexer(top.iloc[is_hit, 0])
    places = top.groupby(top.columns[0]).cumcount().to_numpy()[is_hit]
    recall, ndcg = recall_and_ndcg(rows, places, num_hidden.to_numpy(), K)
    return {"method": method, "recall": recall.mean(), "ndcg": ndcg.mean()}


def for_each_user(method: str, network: slr.Network, test: pd.DataFrame, seed: int) -> common.Row:
    model = slr.make_predictor(method, seed=seed, progress=False).fit(network)
    return figures(method, model.recommend(test.iloc[:, 0].unique().tolist(), k=K), test)


def read_likes(folder: Path) -> pd.DataFrame:
    ratings = pd.read_csv(folder / "ratings" / "ratings.csv.gz")
    return ratings.query("rating >= 4").sort_values(["timestamp", "movieId"])[["userId", "movieId", "timestamp"]]


def films(folder: Path, seed: int, timed: bool = False) -> list[common.Row]:
    """Each user's latest fifth is hidden, without the films that nobody liked earlier."""
    likes = read_likes(folder)
    of_user = likes.groupby("userId")["movieId"]
    is_early = of_user.cumcount() < 0.8 * of_user.transform("size")
    train = likes[is_early]
    test = likes[~is_early & likes["movieId"].isin(train["movieId"])]
    if timed:
        return [for_each_user("slr", slr.as_network(train, bipartite=True, time="timestamp"), test, seed)]
    network = slr.as_network(train[["userId", "movieId"]], bipartite=True)
    return [for_each_user(method, network, test, seed) for method in ("slr", "ease", "popularity")]


def new_films(folder: Path, seed: int) -> list[common.Row]:
    """Some films lose all their links, and are ranked for each user."""
    likes = read_likes(folder)[["userId", "movieId"]]
    table = pd.read_csv(folder / "ratings" / "movies.csv.gz", index_col="movieId")
    counts = likes["movieId"].value_counts()
    new = np.random.default_rng(seed).choice(sorted(counts.index[counts >= LEAST_LIKES]), NUM_NEW_FILMS, replace=False)
    is_new = likes["movieId"].isin(new)
    train = likes[~is_new]
    test = likes[is_new & likes["userId"].isin(train["userId"])]
    users = np.unique(test["userId"])
    pairs = pd.MultiIndex.from_product([users, new], names=["user", "film"]).to_frame(index=False)
    model = slr.SLR(seed=seed, progress=False).fit(slr.as_network(train, bipartite=True), table)

    year = table["title"].str.extract(r"\((\d{4})\)")[0].astype(float)
    rows = table["genres"].str.get_dummies("|").assign(year=year)
    rows = ((rows - rows.mean()) / rows.std()).fillna(0)
    rows = rows.div(np.linalg.norm(rows, axis=1), axis=0)
    profiles = rows.loc[train["movieId"]].set_axis(train["userId"]).groupby(level=0).mean()
    cosines = (profiles.loc[users] @ rows.loc[new].T).to_numpy().ravel()
    scores = {"slr": model.predict(pairs), "profiles": cosines}
    return [figures(method, pairs.iloc[np.argsort(-values)], test) for method, values in scores.items()]


def next_month(folder: Path, seed: int) -> list[common.Row]:
    """The share of the best pairs that exchange a message in the next 30 days."""
    path = folder / "typed" / "temporal_CollegeMsg.txt.gz"
    log = pd.read_csv(path, sep=" ", names=["source", "target", "time"], comment="#")
    day = (log["time"] - log["time"].min()) / 86400

    def keys(table: pd.DataFrame) -> np.ndarray:
        return np.sort(table[["source", "target"]].to_numpy(np.int64), axis=1) @ [2**32, 1]

    network = slr.as_network(log[day < MONTH_STARTS[0]], time="time", repeats=True)
    model = slr.SLR(seed=seed, progress=False).fit(network)
    hits: dict[str, list[float]] = {"slr": [], "decayed counts": []}
    for now in MONTH_STARTS:
        coming = log[(day >= now) & (day < now + 30)]
        decayed = np.exp((day[day < now] - now) / DECAY_DAYS).groupby(keys(log[day < now])).sum()
        hits["slr"].append(np.isin(keys(model.recommend(k=NUM_PAIRS)), keys(coming)).mean())
        hits["decayed counts"].append(np.isin(decayed.nlargest(NUM_PAIRS).index, keys(coming)).mean())
        model.update(coming)
    return [{"method": method, "precision": np.mean(shares)} for method, shares in hits.items()]


def gowalla(folder: Path, seed: int) -> list[common.Row]:
    arrays = np.load(folder / "ratings" / "gowalla.npz")
    train, test = (pd.DataFrame(arrays[part], columns=["user", "place"]) for part in ("train", "test"))
    return [for_each_user("slr", slr.as_network(train, bipartite=True), test, seed)]


TASKS = {
    "films": films,
    "timed-films": functools.partial(films, timed=True),
    "new-films": new_films,
    "next-month": next_month,
    "gowalla": gowalla,
}


def run(task: str, seed: int, folder: Path) -> list[common.Row]:
    warnings.simplefilter("ignore", slr.Notice)
    return TASKS[task](folder, seed)


def main() -> None:
    parser = common.parser(__doc__, "recommending", resumable=True)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--tasks", nargs="+", default=list(TASKS), choices=TASKS)
    options = parser.parse_args()
    jobs = [{"task": task, "seed": seed} for seed in range(options.seeds) for task in options.tasks]
    results = common.resume(options.output, jobs, functools.partial(run, folder=options.folder), options.jobs)
    common.show(results.drop(columns="seed").groupby(["task", "method"], sort=False).mean().round(4).reset_index())


if __name__ == "__main__":
    main()
