import multiprocessing

import dgl
import networkx as nx
import pytest
import torch
from helpers import messy_graph, to_dgl

import dgl_slr as slr
from dgl_slr.transforms import EdgeLapPE, EdgeRandomWalkPE, EdgeResistance, LapPE

ALL = [EdgeLapPE(3, "hyper", eigval_name="values"), EdgeRandomWalkPE(4), EdgeResistance(), LapPE(2)]


def test_transforms_store_their_functions_on_a_copy():
    graph = dgl.batch([messy_graph(0), messy_graph(1)])
    graph.ndata["x"] = torch.ones(26)
    result = dgl.transforms.Compose(ALL)(graph)
    expected = [
        *slr.edge_lap_pe(graph, 3, "hyper", return_eigval=True),
        slr.edge_rw_pe(graph, 4),
        slr.edge_resistance(graph),
    ]
    torch.testing.assert_close(
        dict(result.edata), dict(zip(["PE", "values", "RW", "resistance"], expected, strict=True))
    )
    torch.testing.assert_close(dict(result.ndata), {"x": torch.ones(26), "PE": slr.lap_pe(graph, 2)})
    assert (result.batch_size, list(graph.ndata), list(graph.edata)) == (2, ["x"], [])


class Grids(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return dgl.transforms.Compose(ALL)(to_dgl(nx.grid_2d_graph(3 + 10 * index, 9)))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_in_forked_data_loader_workers():
    expected = [graph.edata["values"] for graph in map(Grids().__getitem__, range(4))]
    loader = dgl.dataloading.GraphDataLoader(
        Grids(), batch_size=2, num_workers=2, multiprocessing_context="fork", timeout=60
    )
    torch.testing.assert_close(torch.cat([batch.edata["values"] for batch in loader]), torch.cat(expected))


def test_per_link_gives_the_line_graph_with_every_edge_encoding():
    graph = messy_graph(0)
    chain = [EdgeResistance(), EdgeLapPE(3, per="link")]
    for line in (dgl.transforms.Compose(chain)(graph), *slr.transforms.encode_dataset([graph], *chain)):
        torch.testing.assert_close(line.edges(), slr.line_graph(graph).edges())
        torch.testing.assert_close(line.ndata["PE"], slr.edge_lap_pe(graph, 3, per="link"))
        torch.testing.assert_close(line.ndata["resistance"], slr.edge_resistance(graph, per="link"))
    with pytest.raises(slr.InputError, match="last transform"):
        dgl.transforms.Compose([EdgeResistance(per="link"), EdgeRandomWalkPE(3, per="link")])(graph)
    with pytest.raises(slr.InputError, match="encoding of the nodes"):
        slr.transforms.encode_dataset([graph], LapPE(2), *chain)
