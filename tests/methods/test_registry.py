import sys

import numpy as np
import pytest
from helpers import BRIDGE
from sklearn.base import clone

import dgl_slr as slr
from dgl_slr.cli.main import main
from dgl_slr.methods import METHODS, registry
from dgl_slr.predictors import storage

PLUGIN = """
import dgl_slr as slr

class Hubs(slr.Predictor):
    name = "hubs"

    def __init__(self, *, power=1, seed=0, device="auto", progress=True):
        super().__init__(seed=seed, device=device, progress=progress)
        self.power = power

    def _fit(self, data, val):
        pass

    def _scorer(self, data):
        return lambda pairs: data.links.degree[pairs].sum(axis=1) ** self.power
"""


def define_hubs():
    """A new class each time, as when a notebook's cell runs again."""
    names = {"__name__": "__main__"}
    exec(PLUGIN, names)
    return names["Hubs"]


@pytest.fixture(autouse=True)
def _the_registry_is_restored():
    before = dict(METHODS)
    registry._register_installed.cache_clear()
    yield
    METHODS.clear()
    METHODS.update(before)
    registry._register_installed.cache_clear()
    sys.modules.pop("hubs_plugin", None)


@pytest.fixture
def install(write, tmp_path, monkeypatch):
    """Puts the module hubs_plugin on the path, in a package that declares these entry points."""

    def install(*entry_points):
        write(PLUGIN, "hubs_plugin.py")
        (tmp_path / "hubs-1.0.dist-info").mkdir()
        write("Name: hubs\nVersion: 1.0\n", "hubs-1.0.dist-info/METADATA")
        write("\n".join(["[dgl_slr.methods]", *entry_points]), "hubs-1.0.dist-info/entry_points.txt")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.chdir(tmp_path)

    return install


@pytest.mark.parametrize("name", METHODS)
def test_clone_gives_an_unfitted_predictor_with_the_same_settings(name):
    model = slr.make_predictor(name, seed=5, progress=False)
    for setting, value in model.settings.items():
        marker = ["a value that the constructor must store as it is", value]
        assert clone(model).set_params(**{setting: marker}).get_params()[setting] is marker
    copy = clone(model)
    assert (type(copy), copy.settings) == (type(model), model.settings)
    assert copy is not model


def test_a_clone_of_a_fitted_model_is_not_fitted():
    with pytest.raises(slr.NotFittedError):
        clone(slr.make_predictor("ease").fit(BRIDGE)).predict([(0, 3)])


def test_a_registered_method_is_made_saved_and_loaded_by_name(tmp_path):
    slr.register(define_hubs())
    registry.parse_method("hubs:power=2").fit(BRIDGE).save(tmp_path / "m.slr")
    newer = slr.register(define_hubs())
    loaded = slr.load(tmp_path / "m.slr")
    assert (type(loaded), loaded.predict([(0, 3)])) == (newer, [25])

    with pytest.warns(slr.Notice, match="'hubs' is now Other"):
        slr.register(type("Other", (newer,), {}))
    with pytest.raises(slr.InputError, match=r"saved by the class Hubs.*register\(Hubs\)"):
        slr.load(tmp_path / "m.slr")


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"name": "katz"}, "a name of its own"),
        ({"name": "a,b"}, "needs a name"),
        ({"name": "all"}, "needs a name"),
        ({"name": None}, "needs a name"),
        ({"__init__": lambda self, power=1: None}, "seed, device and progress"),
        ({"__init__": lambda self, seed, device, progress, **others: None}, "name each of its settings"),
        ({"_scorer": slr.Predictor._scorer}, "must write _scorer"),
    ],
)
def test_a_class_that_could_not_work_is_refused(members, message):
    with pytest.raises(slr.InputError, match=message):
        slr.register(type("Mine", (define_hubs(),), members))


def test_an_object_is_refused():
    with pytest.raises(slr.InputError, match="takes a subclass of Predictor"):
        slr.register(define_hubs()())


def test_the_command_finds_an_entry_point(install, write, capsys):
    install("hubs = hubs_plugin:Hubs")
    write("".join(f"n{u},n{v}\n" for u, v in BRIDGE))
    slr.make_predictor("katz")
    assert "hubs_plugin" not in sys.modules
    for command in ("fit edges.csv --method hubs:power=2 -o m.slr", "recommend m.slr -k 1"):
        with pytest.raises(SystemExit, match="0"):
            main(command.split())
        del METHODS["hubs"]
        registry._register_installed.cache_clear()
    assert float(capsys.readouterr().out.split(",")[-1]) == 25


def test_a_broken_entry_point_spares_the_others(install):
    install("gone = no_such_module:Gone", "text = hubs_plugin:__name__", "hubs = hubs_plugin:Hubs")
    with pytest.warns(slr.Notice, match="was left out") as notices:
        assert slr.make_predictor("hubs").power == 1
    assert len(notices) == 2


@pytest.mark.parametrize("name", ["hubs", "hubs_plugin", "hubs_plugin.Hubs", "hubs_plugin:Hubs"])
@pytest.mark.parametrize("has_class", [False, True])
def test_a_model_file_cannot_have_a_module_imported(install, name, has_class):
    install()
    slr.make_predictor("katz").fit(BRIDGE).save("m.slr")
    file = storage.read_model("m.slr")
    description = file.description | {"method": name} | ({"class": name} if has_class else {})
    storage.write_model("m.slr", description, {key: np.array(value) for key, value in file.arrays.items()})
    with pytest.raises(slr.InputError, match="cannot be opened"):
        slr.load("m.slr")
    assert "hubs_plugin" not in sys.modules
