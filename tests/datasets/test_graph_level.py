import networkx as nx
import numpy as np
import pytest
import torch
from helpers import dgl, from_edges

import dgl_slr as slr


def test_csl_is_ten_classes_that_1_wl_confuses():
    batch, labels = slr.datasets.load_csl()
    assert labels.bincount().tolist() == [15] * 10
    assert slr.theory.wl_colors(batch).nunique() == 1
    graphs = dgl.unbatch(batch)
    assert sorted(map(len, slr.theory.cospectral(graphs, "node"))) == [15] * 10
    assert nx.is_isomorphic(nx.Graph(graphs[15].to_networkx()), nx.circulant_graph(41, [1, 3]))


def test_zinc_from_a_folder(tmp_path):
    arrays = {"atom": [5, 6, 7, 8, 9], "edges": [(0, 1), (0, 1), (1, 2)], "bond": [1, 2, 3], "y": [0.5, 2]}
    np.savez(tmp_path / "val.npz", **arrays, node_ptr=[0, 2, 5], edge_ptr=[0, 1, 3])
    batch, labels = slr.datasets.load_zinc("val", folder=tmp_path)
    second = dgl.unbatch(batch)[1]
    assert torch.stack([*second.edges(), second.edata["feat"]], 1).tolist() == [
        [0, 1, 2],
        [1, 0, 2],
        [1, 2, 3],
        [2, 1, 3],
    ]
    assert (second.ndata["feat"].tolist(), labels.tolist()) == ([7, 8, 9], [0.5, 2])
    with pytest.raises(slr.InputError, match="test.npz is not in"):
        slr.datasets.load_zinc("test", folder=tmp_path)


def test_zinc_from_dgl(monkeypatch):
    monkeypatch.delenv("DGL_SLR_DATA", raising=False)
    monkeypatch.setattr(
        dgl.data, "ZINCDataset", lambda mode: {"valid": [(from_edges([(0, 1)]), torch.tensor(1.5))] * 3}[mode]
    )
    batch, labels = slr.datasets.load_zinc("val")
    assert (batch.batch_size, labels.tolist()) == (3, [1.5] * 3)


def test_real_zinc(data_folder):
    batch, labels = slr.datasets.load_zinc("test")
    assert batch.batch_size == len(labels) == 1000
