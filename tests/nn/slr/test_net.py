import pickle

import networkx as nx
import pytest
import torch
from helpers import dgl, karate, to_dgl, using_threads

import dgl_slr as slr
from dgl_slr.graph.kind import GraphKind
from dgl_slr.nn.slr import weights


def test_it_learns_in_a_plain_training_loop():
    torch.manual_seed(0)
    split = slr.split_links(nx.connected_watts_strogatz_graph(200, 8, 0.05, seed=0), val=0.15, test=0.15)
    net = slr.nn.SLRNet()
    graph, optimizer = net.prepare(split.train.graph), torch.optim.Adam(net.parameters(), 0.01)
    for _ in range(40):
        encoded = net.encode(graph)
        loss = torch.nn.functional.softplus(net.decode(encoded, split.val.neg) - net.decode(encoded, split.val.pos))
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
    assert all(parameter.grad is not None for parameter in net.parameters())
    with torch.no_grad():
        assert slr.evaluation.auc(net(graph, split.test.pos), net(graph, split.test.neg)) > 0.9


def test_a_batch_scores_as_its_graphs_alone():
    net, first, second = slr.nn.SLRNet.pretrained(), to_dgl(nx.cycle_graph(8)), to_dgl(karate())
    pairs = torch.tensor([[0, 9], [5, 30], [0, 1]])
    torch.testing.assert_close(net(dgl.batch([first, second]), pairs + 8), net(second, pairs), atol=1e-4, rtol=0)


def test_features_change_the_scores():
    net, graph, pairs = slr.nn.SLRNet(node_features=True), to_dgl(karate()), torch.tensor([[0, 9]])
    assert net(graph, pairs, torch.randn(34, 3)) != net(graph, pairs, torch.randn(34, 40))
    with pytest.raises(slr.InputError, match="node_features=True"):
        net(graph, pairs)


def test_no_pairs():
    assert slr.nn.SLRNet()(to_dgl(karate()), torch.empty(0, 2, dtype=torch.long)).shape == (0,)


@pytest.mark.parametrize(
    ("pairs", "message"), [([[0, 34]], "node 34"), ([[-1, 2]], "node -1"), ([[0.5, 1]], "integers")]
)
def test_bad_pairs_never_reach_a_kernel(pairs, message):
    with pytest.raises(slr.InputError, match=message):
        slr.nn.SLRNet()(to_dgl(karate()), torch.tensor(pairs))


def test_the_pretrained_module_scores_as_the_predictor_without_training():
    graph, pairs = to_dgl(karate()), [[0, 9], [5, 30], [0, 1]]
    state = torch.get_rng_state()
    net = slr.nn.SLRNet.pretrained()
    assert torch.equal(torch.get_rng_state(), state)
    expected = torch.from_numpy(slr.SLR(steps=0, device="cpu").fit(graph).predict(pairs))
    torch.testing.assert_close(net(graph, pairs).detach(), expected, atol=1e-4, rtol=0)
    with torch.no_grad():
        torch.testing.assert_close(net(graph, pairs), expected, atol=1e-4, rtol=0)


def test_inputs_that_pretraining_lacks_start_at_zero_and_get_gradients():
    graph, pairs = to_dgl(karate()), [[0, 9], [5, 30]]
    net = slr.nn.SLRNet.pretrained(node_features=True)
    logits = net(graph, pairs, torch.randn(34, 3))
    torch.testing.assert_close(logits, slr.nn.SLRNet.pretrained()(graph, pairs), atol=1e-5, rtol=0)
    logits.sum().backward()
    column = net.inputs.pairs.index("feature cosine after 0 hops")
    assert net.readout.head.encoding.weight.grad[:, column].any()


def test_the_shipped_weights_are_small_and_cover_sides_and_directions():
    assert weights.SHIPPED.stat().st_size < 10**6
    net = slr.nn.SLRNet(kind=GraphKind(directed=True, bipartite=True))
    shipped = weights.read_weights()
    assert shipped.inputs == net.inputs
    assert {name: tensor.shape for name, tensor in shipped.tensors.items()} == {
        name: tensor.shape for name, tensor in net.state_dict().items()
    }


def test_other_files_are_not_taken_for_weights(write, tmp_path):
    with pytest.raises(slr.InputError, match="no such file of weights"):
        slr.nn.SLRNet.pretrained(tmp_path / "missing.safetensors")
    slr.make_predictor("katz").fit(karate()).save(tmp_path / "m.slr")
    for path in (write("a,b"), tmp_path / "m.slr", tmp_path):
        with pytest.raises(slr.InputError, match="not a file of weights"):
            slr.nn.SLRNet.pretrained(path)


def test_many_pairs_are_scored_in_chunks_and_threads_alike():
    net, graph = slr.nn.SLRNet.pretrained(), to_dgl(karate())
    pairs = torch.tensor(list(nx.non_edges(karate())))
    with torch.no_grad(), using_threads(3):
        torch.testing.assert_close(net(graph, pairs.repeat(100, 1)), net(graph, pairs).repeat(100), atol=1e-4, rtol=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_takes_pairs_that_are_already_there(monkeypatch):
    monkeypatch.setattr("dgl_slr.pairs.encoder._DEVICE_CHUNK_COST", 5000)
    net, graph = slr.nn.SLRNet.pretrained(), to_dgl(karate())
    pairs = torch.combinations(torch.arange(34))
    expected = net(graph, pairs)
    logits = net.cuda()(graph, pairs.cuda())
    assert logits.is_cuda
    torch.testing.assert_close(logits.cpu(), expected, atol=2e-3, rtol=0)
    with pytest.raises(slr.InputError, match="node 34"):
        net(graph, pairs.cuda() + 1)


def test_a_prepared_graph_can_be_pickled_and_autocast_changes_nothing():
    net, graph, pairs = slr.nn.SLRNet.pretrained(), to_dgl(karate()), [[0, 9], [5, 30]]
    expected = net(graph, pairs)
    torch.testing.assert_close(net(pickle.loads(pickle.dumps(net.prepare(graph))), pairs), expected)
    with torch.autocast("cpu"):
        torch.testing.assert_close(net(graph, pairs), expected)


def test_a_dense_graph_in_the_batch_changes_no_other_graph_s_scores():
    net, graph = slr.nn.SLRNet.pretrained(), to_dgl(karate())
    batch = dgl.batch([graph, to_dgl(nx.gnp_random_graph(250, 0.6, seed=0))])
    torch.testing.assert_close(net(batch, [[0, 9]]), net(graph, [[0, 9]]), atol=1e-4, rtol=0)


def test_learned_node_inputs_get_gradients():
    torch.manual_seed(0)
    net, graph, table = slr.nn.SLRNet(in_feats=8), to_dgl(karate()), torch.nn.Embedding(34, 8)
    net(graph, [[0, 9]], x=table.weight).sum().backward()
    assert table.weight.grad[[0, 9, 1]].any(dim=1).all()  # The two ends, and a neighbour.
    with torch.no_grad():
        assert net(graph, [[0, 9]], x=table.weight) != net(graph, [[0, 9]], x=2 * table.weight)
    start = slr.nn.SLRNet.pretrained(in_feats=8)(graph, [[0, 9]], x=table.weight)
    torch.testing.assert_close(start, slr.nn.SLRNet.pretrained()(graph, [[0, 9]]))


@pytest.mark.parametrize(
    ("in_feats", "x", "message"),
    [(0, torch.ones(34, 8), "in_feats=0"), (8, None, r"\[34, 8\].*None"), (8, torch.ones(1, 8), r"shape \[1, 8\]")],
)
def test_node_inputs_must_match_in_feats(in_feats, x, message):
    with pytest.raises(slr.InputError, match=message):
        slr.nn.SLRNet(in_feats=in_feats)(to_dgl(karate()), [[0, 9]], x=x)


def test_pairs_of_one_role_have_one_embedding():
    net = slr.nn.SLRNet.pretrained()
    encoded = net.encode(to_dgl(nx.cycle_graph(12)))
    far, near, also_near = net.embed(encoded, [[6, 1], [0, 2], [7, 5]])
    torch.testing.assert_close(near, also_near, atol=1e-4, rtol=0)
    assert not torch.allclose(near, far, atol=1e-2)
    assert net.embed(encoded, torch.empty(0, 2, dtype=torch.long)).shape == (0, 32)


def test_a_batch_gives_gradients():
    net = slr.nn.SLRNet.pretrained()
    net(dgl.batch([to_dgl(karate()), to_dgl(nx.path_graph(5))]), [[0, 9], [34, 36]]).sum().backward()
    assert net.line_pass.link_in.weight.grad.abs().sum() > 0
