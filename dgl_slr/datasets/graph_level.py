"""Data sets with a label for each graph: ZINC and CSL. Each comes as one batched DGLGraph and its labels."""

from __future__ import annotations

import os

import numpy as np
import torch
from torch import Tensor

from dgl_slr._dgl import import_dgl
from dgl_slr._errors import InputError, one_of
from dgl_slr._files import PathLike, user_path
from dgl_slr.graph.edges import DGLGraph

CSL_SKIPS = (2, 3, 4, 5, 6, 9, 11, 12, 13, 16)


def load_zinc(part: str, *, folder: PathLike | None = None) -> tuple[DGLGraph, Tensor]:
    """The "train", "val" or "test" molecules of ZINC-12k (Irwin et al., 2012; Dwivedi et al., 2020).

    Atom types are `ndata["feat"]` and bond types `edata["feat"]`. A bond is an edge each way.

    Parameters
    ----------
    part : str
    folder : str or path, optional
        A local folder that holds `<part>.npz`, directly or under `zinc/`. The default is `DGL_SLR_DATA`.
        Without either, `dgl.data.ZINCDataset` downloads the official set.
    """
    one_of("part", part, ("train", "val", "test"))
    dgl, folder = import_dgl(), folder or os.environ.get("DGL_SLR_DATA")
    if not folder:
        graphs, labels = zip(*dgl.data.ZINCDataset(mode="valid" if part == "val" else part), strict=True)
        return dgl.batch(list(graphs)), torch.stack(labels).flatten().float()
    paths = [path for under in ("", "zinc") if (path := user_path(folder) / under / f"{part}.npz").is_file()]
    if not paths:
        raise InputError(f"{part}.npz is not in {folder} or in its folder zinc")
    with np.load(paths[0]) as file:
        if missing := {"atom", "bond", "edges", "node_ptr", "edge_ptr", "y"} - set(file):
            raise InputError(f"{paths[0]} lacks the arrays {', '.join(sorted(missing))}")
        graph = _batch(file["edges"], np.diff(file["node_ptr"]), np.diff(file["edge_ptr"]))
        graph.ndata["feat"] = torch.tensor(file["atom"].astype(np.int64))
        graph.edata["feat"] = torch.tensor(file["bond"].astype(np.int64).repeat(2))
        return graph, torch.tensor(file["y"], dtype=torch.float32).flatten()


def load_csl(seed: int = 0) -> tuple[DGLGraph, Tensor]:
    """Circular skip links (Murphy et al., 2019): fifteen renumberings each of ten 4-regular graphs on 41 nodes."""
    rng, labels, ring = np.random.default_rng(seed), np.arange(len(CSL_SKIPS)).repeat(15), np.arange(41)
    parts = []
    for label in labels:
        ends = np.stack([np.tile(ring, 2), np.concatenate([ring + 1, ring + CSL_SKIPS[label]]) % 41], axis=1)
        parts.append(rng.permutation(rng.permutation(41)[ends]))
    return _batch(np.concatenate(parts), np.full(len(labels), 41), np.full(len(labels), 82)), torch.tensor(labels)


def _batch(local_ends: np.ndarray, num_nodes: np.ndarray, num_links: np.ndarray) -> DGLGraph:
    """Edges 2i and 2i + 1 are the two directions of link i."""
    num_nodes, num_links = num_nodes.astype(np.int64), num_links.astype(np.int64)
    ends = local_ends.astype(np.int64) + (num_nodes.cumsum() - num_nodes).repeat(num_links)[:, None]
    graph = import_dgl().graph(
        (torch.tensor(ends.ravel()), torch.tensor(ends[:, ::-1].flatten())), num_nodes=int(num_nodes.sum())
    )
    graph.set_batch_num_nodes(torch.tensor(num_nodes))
    graph.set_batch_num_edges(torch.tensor(2 * num_links))
    return graph
