"""Random graphs of many mechanisms, which widen the corpus and supply directed graphs."""

from __future__ import annotations

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist
from scipy.special import expit

from dgl_slr.graph.keys import first_edges, pair_keys
from dgl_slr.graph.links import Links


def generate(rng: np.random.Generator) -> Links:
    """An undirected graph of up to some ten thousand links."""
    mechanisms = {
        _latent: 0.34,
        _two_sided: 0.1,
        _dense: 0.04,
        _teams: 0.12,
        _copying: 0.14,
        _triadic: 0.05,
        _roads: 0.1,
        _lattice: 0.06,
        _unstructured: 0.05,
    }
    return list(mechanisms)[rng.choice(len(mechanisms), p=list(mechanisms.values()))](rng)


def generate_directed(rng: np.random.Generator) -> Links:
    """A directed graph in which a node sends and receives from two related places, or cites earlier nodes."""
    if rng.random() < 0.3:
        return _copying(rng, directed=True)
    num_nodes = int(log_uniform(rng, 60, 1200))
    senders = _places(num_nodes, rng)
    # Each receiver stays where its sender is, or moves away by this much.
    receivers = senders + rng.normal(size=senders.shape) * senders.std() * rng.choice([0, 0.2, 1, 3])
    popularity = _activity(num_nodes, rng)
    activity = rng.random() * popularity + _activity(num_nodes, rng)
    logits = _affinity(senders, receivers, rng) + activity[:, None] + popularity
    noise = rng.gumbel(size=logits.shape)
    mutual_share = rng.random() ** 2
    logits += np.where(np.triu(rng.random(logits.shape) < mutual_share), noise.T, noise)
    np.fill_diagonal(logits, -np.inf)
    return _simple(_largest(logits, num_nodes * log_uniform(rng, 2, 25)), directed=True)


def with_directions(links: Links, rng: np.random.Generator) -> Links:
    """Direct an undirected graph: links point up a hidden order of the nodes, and some are returned."""
    status = rng.normal(size=links.num_nodes) * rng.choice([0, 1, 3, 30])
    for _ in range(rng.integers(3)):
        status = status + links.matrix @ status / np.maximum(links.degree, 1)
    status = status + np.log1p(links.degree) * rng.choice([-2, 0, 1, 3])
    rise = status[links.ends[:, 1]] - status[links.ends[:, 0]]
    arcs = np.where((rng.random(len(links)) < expit(rise))[:, None], links.ends, links.ends[:, ::-1])
    if rng.random() < 0.3:
        return Links(links.num_nodes, arcs, directed=True)
    # Some nodes return more links than others, and equals more than unequals.
    willingness = rng.normal(rng.uniform(-2, 3), rng.uniform(0, 2), links.num_nodes)
    returned = rng.random(len(links)) < expit(willingness[arcs[:, 1]] - rng.random() * np.abs(rise).clip(max=3))
    return Links(links.num_nodes, np.concatenate([arcs, arcs[returned, ::-1]]), directed=True)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A number between `low` and `high` whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _simple(edges: np.ndarray, directed: bool = False) -> Links:
    """The graph of these edges, without loops, repeats and isolated nodes."""
    edges = edges[edges[:, 0] != edges[:, 1]]
    nodes, numbers = np.unique(edges, return_inverse=True)
    edges = numbers.reshape(-1, 2)
    if directed:
        kept = np.unique(pair_keys(edges, len(nodes), directed=True), return_index=True)[1]
    else:
        kept = first_edges(edges, len(nodes))
    return Links(len(nodes), edges[kept], directed=directed)


def _largest(logits: np.ndarray, count: float) -> np.ndarray:
    """The places [n, 2] of the largest entries: `count` of them, but at most a third of the finite ones."""
    count = int(min(count, np.isfinite(logits).sum() / 3))
    flat = np.argpartition(-logits.ravel(), count)[:count]
    return np.stack(np.unravel_index(np.sort(flat), logits.shape), axis=1)


def _places(num_nodes: int, rng: np.random.Generator) -> np.ndarray:
    """Points in up to twelve dimensions, spread evenly or in clusters of unequal size."""
    dimensions = int(log_uniform(rng, 1, 13))
    if rng.random() < 0.35:
        return rng.random((num_nodes, dimensions)) * 3 - 1.5
    num_clusters = int(log_uniform(rng, 2, num_nodes / 6))
    cluster = rng.choice(num_clusters, num_nodes, p=rng.dirichlet(np.full(num_clusters, log_uniform(rng, 0.5, 5))))
    centres = rng.normal(size=(num_clusters, dimensions))
    return centres[cluster] + rng.normal(size=(num_nodes, dimensions)) * log_uniform(rng, 0.02, 0.6)


def _activity(num_nodes: int, rng: np.random.Generator) -> np.ndarray:
    """The log of each node's appetite for links: log-normal, or with a power-law tail."""
    if rng.random() < 0.5:
        return rng.normal(size=num_nodes) * rng.uniform(0, 1.5)
    return rng.exponential(size=num_nodes) * rng.uniform(0.2, 1.3)


def _affinity(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Nodes attract each other by nearness, or by a product in which opposites may attract."""
    dimensions = first.shape[1]
    if rng.random() < 0.7:
        distance = cdist(first, second) + log_uniform(rng, 0.003, 0.3)
        return -np.log(distance) * dimensions**0.8 * log_uniform(rng, 0.8, 4)
    signs = np.where(rng.random(dimensions) < rng.choice([0, 0.5]), -1, 1)
    return (first * signs) @ second.T * log_uniform(rng, 0.7, 4) / dimensions**0.5


def _latent(rng: np.random.Generator, num_nodes: int = 0, num_links: float = 0, sharpness: float = 1) -> Links:
    num_nodes = num_nodes or int(log_uniform(rng, 40, 2000))
    places = _places(num_nodes, rng)
    activity = _activity(num_nodes, rng)
    logits = sharpness * (_affinity(places, places, rng) + activity[:, None] + activity)
    logits += rng.gumbel(size=logits.shape)
    logits[np.tri(num_nodes, dtype=bool)] = -np.inf
    return _simple(_largest(logits, num_links or num_nodes * log_uniform(rng, 1.2, 25)))


def _dense(rng: np.random.Generator) -> Links:
    num_nodes = int(rng.integers(450, 1000))
    return _latent(rng, num_nodes, num_links=num_nodes * rng.uniform(70, 110), sharpness=log_uniform(rng, 1, 8))


def _two_sided(rng: np.random.Generator) -> Links:
    num_first = int(log_uniform(rng, 60, 2500))
    num_second = int(log_uniform(rng, 15, 1200))
    places = _places(num_first + num_second, rng)
    logits = _affinity(places[:num_first], places[num_first:], rng)
    logits += _activity(num_first, rng)[:, None] + _activity(num_second, rng) + rng.gumbel(size=logits.shape)
    edges = _largest(logits, len(places) * log_uniform(rng, 1.2, 20))
    return _simple(edges + [0, num_first])


def _teams(rng: np.random.Generator) -> Links:
    """Every team is a clique. It keeps some members of an earlier team, and takes on others."""
    keep_share = rng.uniform(0.1, 0.6)
    newcomer_share = rng.uniform(0.3, 0.9)
    mean_size = log_uniform(rng, 0.5, 4)
    teams = [np.arange(3)]
    members = [0, 1, 2]  # Each person once for each of their teams.
    num_people = 3
    for _ in range(int(log_uniform(rng, 50, 4000))):
        earlier = teams[rng.integers(len(teams))]
        team = list(earlier[rng.random(len(earlier)) < keep_share])
        size = 1 + rng.geometric(1 / (1 + mean_size))
        while len(team) < size:
            if rng.random() < newcomer_share:
                team.append(num_people)
                num_people += 1
            else:
                team.append(members[rng.integers(len(members))])
        teams.append(np.array(team))
        members += team
    return _simple(np.array([(u, v) for team in teams for u in team.tolist() for v in team.tolist() if u < v]))


def _copying(rng: np.random.Generator, directed: bool = False) -> Links:
    """Each new node picks earlier nodes as models, may link to them, and copies some of their links."""
    link_to_model = rng.choice([0.1, 0.5, 1])
    copy_share = rng.uniform(0.1, 0.7)
    num_models = rng.integers(1, 4)
    memory = log_uniform(rng, 30, 5000)  # How far back models are picked.
    most_links = int(log_uniform(rng, 5, 60))
    targets: list[list[int]] = [[], [0], [0, 1]]
    for node in range(3, int(log_uniform(rng, 100, 4000))):
        chosen = []
        for age in rng.exponential(memory, rng.integers(1, num_models + 1)):
            model = node - 1 - int(age) % node
            copied = [other for other in targets[model] if rng.random() < copy_share]
            chosen += copied
            if not copied or rng.random() < link_to_model:
                chosen.append(model)
        targets.append(list(dict.fromkeys(chosen))[-most_links:])
    return _simple(np.array([(node, other) for node, row in enumerate(targets) for other in row]), directed)


def _triadic(rng: np.random.Generator) -> Links:
    """Preferential attachment that closes triangles."""
    num_nodes = int(log_uniform(rng, 50, 3000))
    graph = nx.powerlaw_cluster_graph(num_nodes, int(rng.integers(1, 8)), rng.random(), seed=int(rng.integers(2**31)))
    return _simple(np.array(graph.edges))


def _roads(rng: np.random.Generator) -> Links:
    """The shorter links of a triangulation, some of which are split by a node in the middle."""
    num_nodes = int(log_uniform(rng, 80, 8000))
    places = rng.random((num_nodes, 2)) ** rng.uniform(1, 2)
    triangles = Delaunay(places).simplices
    edges = _simple(np.concatenate([triangles[:, [0, 1]], triangles[:, [1, 2]], triangles[:, [0, 2]]])).ends
    length = np.linalg.norm(places[edges[:, 0]] - places[edges[:, 1]], axis=1)
    cost = length * rng.lognormal(0, rng.uniform(0.2, 2), len(edges))
    edges = edges[np.argsort(cost)[: int(num_nodes * rng.uniform(1.1, 2.4))]]
    is_split = rng.random(len(edges)) < rng.choice([0, 0.2, 0.5])
    middles = num_nodes + np.arange(is_split.sum())
    halves = [np.stack([end, middles], axis=1) for end in edges[is_split].T]
    return _simple(np.concatenate([edges[~is_split], *halves]))


def _lattice(rng: np.random.Generator) -> Links:
    """A ring or a grid, with some links moved at random."""
    num_nodes = int(log_uniform(rng, 60, 6000))
    width = int(num_nodes**0.5)
    shapes = [range(1, rng.integers(3, 8)), (1, width), (1, width, width + 1), (1, round(width**0.67), width)]
    nodes = np.arange(num_nodes)
    steps = shapes[rng.integers(len(shapes))]
    edges = np.concatenate([np.stack([nodes, (nodes + step) % num_nodes], axis=1) for step in steps])
    is_moved = rng.random(len(edges)) < rng.choice([0, 0.02, 0.1, 0.3])
    edges[is_moved, 1] = rng.integers(num_nodes, size=is_moved.sum())
    return _simple(edges)


def _unstructured(rng: np.random.Generator) -> Links:
    """Degrees alone decide, so that the network also meets graphs with nothing else to find."""
    num_nodes = int(log_uniform(rng, 50, 6000))
    appetite = np.exp(_activity(num_nodes, rng))
    num_links = int(num_nodes * log_uniform(rng, 1.5, 8))
    return _simple(rng.choice(num_nodes, (num_links, 2), p=appetite / appetite.sum()))
