import contextlib
import datetime
import json
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import safetensors.numpy
from helpers import karate

import dgl_slr as slr
from dgl_slr.methods import METHODS
from dgl_slr.methods.neural import NeuralPredictor
from dgl_slr.predictors import migrations, storage


@pytest.fixture(scope="module")
def model():
    return slr.SLR(steps=5, device="cpu").fit(nx.relabel_nodes(karate(), "n{}".format))


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "m.slr")
    return tmp_path / "m.slr"


def test_a_fresh_process_loads_and_refits_the_same_model(model, saved):
    code = (
        "import sys, dgl_slr as slr; model = slr.load(sys.argv[1]); print(model.predict([('n0', 'n9')]).item());"
        "slr.make_predictor('adamic-adar').fit(model.network); slr.SLR(steps=5).fit(model.network).save(sys.argv[2])"
    )
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONHASHSEED": "7"}
    again = saved.with_name("again.slr")
    output = subprocess.check_output([sys.executable, "-c", code, saved, again], env=environment)
    assert float(output) == model.predict([("n0", "n9")]).item()
    assert again.read_bytes() == saved.read_bytes()


def test_the_file_is_plain_safetensors(saved):
    assert safetensors.numpy.load_file(saved)["links/ends"].shape == (78, 2)
    assert os.listdir(saved.parent) == ["m.slr"]


@pytest.mark.parametrize("keep", [0, 5, 100, -1])
def test_a_cut_off_file(saved, keep):
    saved.write_bytes(saved.read_bytes()[:keep])
    with pytest.raises(slr.InputError, match="m.slr is not a dgl_slr model, or it is cut off"):
        slr.load(saved)


def test_a_changed_byte(saved):
    content = bytearray(saved.read_bytes())
    content[-2000] ^= 1
    saved.write_bytes(content)
    with pytest.raises(slr.InputError, match="damaged"):
        slr.load(saved)


def test_foreign_missing_and_newer_files(model, tmp_path, monkeypatch):
    path = tmp_path / "m.slr"
    with pytest.raises(slr.InputError, match="no such model file"):
        slr.load(path)
    safetensors.numpy.save_file({"x": np.ones(2)}, path)
    with pytest.raises(slr.InputError, match="not a dgl_slr model"):
        slr.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "VERSION", 99)
        model.save(path)
    with pytest.raises(slr.InputError, match="version 99.*upgrade"):
        slr.load(path)


def test_a_failed_save_leaves_the_old_file_whole(model, saved, monkeypatch):
    def disk_full(descriptor):
        raise OSError("No space left on device")

    before = saved.read_bytes()
    dated = nx.relabel_nodes(karate(), {0: datetime.date(2020, 1, 1)})
    with pytest.raises(slr.InputError, match="cannot save the node id"):
        slr.make_predictor("adamic-adar").fit(dated).save(saved)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        model.save(saved)
    assert (saved.read_bytes(), os.listdir(saved.parent)) == (before, ["m.slr"])


class Scaled(slr.Predictor):
    """The ends' summed degrees times a factor. Its state holds an array and plain values."""

    name = "scaled"

    def __init__(self, *, factor=1, seed=0, device="auto", progress=True):
        super().__init__(seed=seed, device=device, progress=progress)
        self.factor = factor

    def _fit(self, data, val):
        self.learned = {"offset": np.array([0.5]), "blocks": ["degree", "walks"], "sizes": {"walks": 3}, "note": None}

    def _state(self):
        return self.learned

    def _restore(self, state):
        self.learned = state

    def _scorer(self, data):
        return lambda pairs: self.factor * data.links.degree[pairs].sum(axis=1) + self.learned["offset"]


def test_a_method_keeps_plain_values_beside_its_arrays(tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS, "scaled", Scaled)
    Scaled().fit(karate()).save(tmp_path / "m.slr")
    state = slr.load(tmp_path / "m.slr").learned
    assert state.pop("offset").tolist() == [0.5]
    assert state == {"blocks": ["degree", "walks"], "sizes": {"walks": 3}, "note": None}


@pytest.mark.parametrize("class_name", ["Doubled", "ResourceAllocation"])
@pytest.mark.parametrize("own_name", [{}, {"name": "resource-allocation"}, {"name": "doubled"}])
def test_a_subclass_never_loads_as_its_parent(tmp_path, class_name, own_name):
    def doubled_scorer(self, data):
        return lambda pairs: 2 * parent._scorer(self, data)(pairs)

    parent, path = METHODS["resource-allocation"], tmp_path / "m.slr"
    subclass = type(class_name, (parent,), {"_scorer": doubled_scorer, "__module__": "mine", **own_name})
    subclass().fit([("a", "b"), ("b", "c")]).save(path)
    with pytest.raises(slr.InputError, match=rf"saved by the class {class_name}.*method={class_name}\)"):
        slr.load(path)
    with pytest.raises(slr.InputError, match="holds the method .*, which Katz is not"):
        slr.load(path, method=METHODS["katz"])
    with pytest.raises(slr.InputError, match="method must be a subclass of Predictor, got 'katz'"):
        slr.load(path, method="katz")
    loaded = slr.load(path, method=subclass)
    assert (type(loaded), loaded.predict([("a", "c")])) == (subclass, [1.0])


def test_migrations_run_in_order_from_the_file_s_version(tmp_path, monkeypatch):
    def migrate(saved):
        saved.settings["factor"] *= 10
        saved.state["blocks"].append((saved.version, len(saved.data.links)))

    current, shared_steps = storage.VERSION, []
    monkeypatch.setitem(METHODS, "scaled", Scaled)
    monkeypatch.setattr(Scaled, "_migrate", migrate)
    Scaled().fit(karate()).save(tmp_path / "m.slr")
    assert slr.load(tmp_path / "m.slr").factor == 1
    monkeypatch.setattr(storage, "VERSION", current + 2)
    for version in (current, current + 1):
        monkeypatch.setitem(migrations._SHARED_STEPS, version, lambda file, step=version: shared_steps.append(step))
    loaded = slr.load(tmp_path / "m.slr")
    assert shared_steps == [current, current + 1]
    assert loaded.learned["blocks"][2:] == [(current, 78), (current + 1, 78)]
    assert loaded.predict([(0, 33)]) == [100 * (16 + 17) + 0.5]


FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.mark.parametrize("name", sorted(path.stem for path in FORMAT_1.glob("*.slr")))
def test_a_model_saved_in_format_1_keeps_its_scores(name, tmp_path, monkeypatch):
    """These files stand for users' models. Never write them again: add a migration instead."""
    # Another release of NumPy or torch may draw other numbers from the same seed.
    monkeypatch.setattr(np.random, "default_rng", lambda seed=None: np.random.Generator(np.random.Philox(1)))
    monkeypatch.setattr(NeuralPredictor, "_seeded", lambda self: contextlib.nullcontext())
    rows = json.loads((FORMAT_1 / "scores.json").read_text())[name]
    pairs = [row[:2] for row in rows]
    loaded = slr.load(FORMAT_1 / f"{name}.slr", device="cpu")
    scores = loaded.predict(pairs)
    assert np.allclose(scores, [row[2] for row in rows], atol=1e-3)
    loaded.save(tmp_path / "again.slr")
    assert storage.read_model(tmp_path / "again.slr").version == storage.VERSION
    assert np.array_equal(slr.load(tmp_path / "again.slr", device="cpu").predict(pairs), scores)


def test_a_curve_of_format_1_is_learned_again():
    assert "calibration/scores" in storage.read_model(FORMAT_1 / "slr-bipartite.slr").arrays
    model = slr.load(FORMAT_1 / "slr-bipartite.slr", device="cpu")
    top = model.recommend(k=20)
    assert np.array_equal(model.predict_proba(top), model.calibrate().predict_proba(top))


def test_a_method_that_would_lose_what_it_learned_is_not_saved(tmp_path):
    class Forgetful(slr.Predictor):
        name = "forgetful"

        def __init__(self, *, rule=None, seed=0, device="auto", progress=True):
            super().__init__(seed=seed, device=device, progress=progress)
            self.rule = rule

        def _fit(self, data, val):
            self.degree = data.links.degree

        def _scorer(self, data):
            return lambda pairs: self.degree[pairs].sum(axis=1)

    with pytest.raises(slr.InputError, match=r"Forgetful learns \['degree'\]"):
        Forgetful().fit([(0, 1), (1, 2)]).save(tmp_path / "m.slr")
    with pytest.raises(slr.InputError, match="cannot save rule="):
        Forgetful(rule=max).fit([(0, 1), (1, 2)]).save(tmp_path / "m.slr")
