"""Every neural method keeps its tensors on its device: on a real GPU, and on the meta device without one."""

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import karate, links_of
from numba.core.registry import CPUDispatcher
from pretended_device import PRETENDED, pretended_device
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

import dgl_slr as slr
from dgl_slr.methods.registry import parse_method
from dgl_slr.predictors.inputs import Data

NEURAL = [
    "slr:steps=40", "slr:steps=40:pretrained=false",
    "slrgnn:epochs=30", "slrgnn:epochs=30:scoring=joint", "slrgnn:epochs=30:conv=gatv2",
    *(f"{name}:steps=60" for name in ("seal", "lglp", "nri", "gae", "vgae", "node2vec", "ncn", "buddy")),
]  # fmt: skip
PAIRS = np.array(list(nx.non_edges(karate())))[::10]


class OneDevice(TorchFunctionMode):
    """Fails where a CPU tensor meets one on the meta device, as a GPU would."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor) and leaf.dim()]
        assert func.__name__ == "to" or len({tensor.device for tensor in tensors}) <= 1, func
        return func(*args, **kwargs or {})


def logits(model, links, feat):
    """What the model's training differentiates."""
    if model.name == "slrgnn":
        feat = model._inputs(Data(links, model._fitted.data.features))
        return model.net.exact(model.net.encode(links, feat), PAIRS) + model.net(links, feat, PAIRS)
    if model.name == "node2vec":
        pairs = model._put(PAIRS)
        return model.net.pair_features(model.net.nodes(None), pairs)[:, 0] + model.net.loss(pairs, pairs[0], 1)
    return model._pass_over(links, feat, model._put(np.arange(34))).logits(PAIRS)


@pytest.mark.parametrize("with_features", [False, True])
@pytest.mark.parametrize("method", [method for method in NEURAL if not method.startswith(("slr:", "ncn:", "buddy:"))])
def test_tensors_stay_on_the_device(method, with_features, monkeypatch):
    model = parse_method(method.replace("=60", "=2").replace("=40", "=2").replace("=30", "=2"), device="cpu")
    model.fit(karate(), np.eye(34) if with_features and model.uses_features else None).net.to("meta")
    monkeypatch.setattr(model, "_torch_device", lambda: torch.device("meta"))
    with OneDevice():
        out = logits(model, links_of(karate()), model._put(model._features(model._fitted.data)))
    assert (out.device.type, out.shape) == ("meta", (len(PAIRS),))


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("slr:steps=3:views=2", {}),
        ("slr:steps=3:views=2", {"bipartite": True}),
        ("slr:steps=3:views=2", {"directed": True, "weight": True, "time": True}),
        ("slr:steps=3:views=2:pretrained=false", {}),
        ("ncn:steps=3", {}),
        ("buddy:steps=3", {}),
    ],
)
def test_methods_that_encode_pairs_on_the_device_score_as_on_the_cpu(method, options, monkeypatch):
    """Their shapes depend on the data, which the meta device lacks. So they run on a pretended device."""
    table = nx.to_pandas_edgelist(karate()).assign(weight=np.arange(1, 79), time=np.arange(78))
    network = slr.as_network(table if options else karate(), **options)
    features = np.random.default_rng(0).normal(size=(network.num_nodes, 3))
    pairs = np.concatenate([slr.sample_negatives(network, 50), network.pair_labels(network.links.ends[:5])])
    expected = parse_method(method, device="cpu").fit(network, features).predict(pairs)
    with pretended_device(monkeypatch):
        model = parse_method(method).fit(network, features)
        assert next(model.net.parameters()).device == PRETENDED
        assert np.allclose(model.predict(pairs), expected, atol=0.02)
        assert len(model.recommend(k=3)) == 3
        assert model.explain(*pairs[0], k=1).score == pytest.approx(expected[0], abs=0.02)


class Transfers(TorchFunctionMode):
    """Notes the size of each tensor that goes to the pretended device or comes back."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        if func.__name__ in ("as_tensor", "cpu"):
            self.sizes.append(result.numel())
        return result


@pytest.mark.parametrize("method", ["slr:steps=0", "ncn:steps=1:embeddings=false", "buddy:steps=1"])
def test_only_the_pairs_and_their_scores_pass_between_host_and_device(method, monkeypatch):
    pairs = np.concatenate([PAIRS, links_of(karate()).ends[:5]])  # A known link's walks are taken anew.
    with pretended_device(monkeypatch):
        model = parse_method(method).fit(karate())
        whole = model.predict(pairs)
        monkeypatch.setattr(CPUDispatcher, "__call__", lambda kernel, *_: pytest.fail(f"{kernel} ran"), raising=False)
        monkeypatch.setattr("dgl_slr.pairs.prepared._DEVICE_CHUNK_COST", 1000)
        with Transfers() as transfers:
            in_chunks = model.predict(pairs)
    assert transfers.sizes == [pairs.size, len(pairs)]
    assert np.allclose(in_chunks, whole, atol=1e-5)


def test_a_graph_that_does_not_fit_on_the_device_is_handled_on_the_host(monkeypatch):
    def out_of_memory(*arguments):
        raise torch.cuda.OutOfMemoryError

    expected = slr.SLR(steps=3, views=2, device="cpu").fit(karate()).predict(PAIRS)
    monkeypatch.setattr("dgl_slr.pairs.primitives.tensors.walk_products", out_of_memory)
    with pretended_device(monkeypatch), pytest.warns(slr.Notice, match="does not fit in the memory of meta"):
        scores = slr.SLR(steps=3, views=2).fit(karate()).predict(PAIRS)
    assert np.allclose(scores, expected, atol=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("with_features", [False, True])
@pytest.mark.parametrize("method", NEURAL)
def test_cuda_learns_and_scores_as_the_cpu_does(method, with_features, tmp_path):
    split = slr.split_links(nx.powerlaw_cluster_graph(400, 4, 0.9, seed=0), val=0, test=0.2)
    on_gpu, on_cpu = (parse_method(method, device=device) for device in ("cuda", "cpu"))
    features = split.train.links.matrix if with_features and on_gpu.uses_features else None
    state = torch.cuda.get_rng_state()
    aucs = [slr.evaluate(model.fit(split.train, features), split)["auc"] for model in (on_gpu, on_cpu)]
    assert torch.equal(torch.cuda.get_rng_state(), state)
    assert all(weight.is_cuda for weight in on_gpu.net.parameters())
    # Rounding sends slrgnn's training down another path, and its AUC varies by more than 0.1 between paths.
    # So for it the first step must agree, and for the others the result.
    if on_gpu.name == "slrgnn":
        first = [parse_method(method.replace("=30", "=1"), device=device) for device in ("cuda", "cpu")]
        losses = [model.fit(split.train, features).history["loss"].iloc[0] for model in first]
        assert losses[0] == pytest.approx(losses[1], rel=1e-3)
    else:
        assert aucs[0] == pytest.approx(aucs[1], abs=0.04)
    on_gpu.save(tmp_path / "m.slr")
    moved = slr.load(tmp_path / "m.slr", device="cpu")
    assert np.allclose(moved.predict(split.test.pos), on_gpu.predict(split.test.pos), atol=2e-3)
