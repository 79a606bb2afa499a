import errno
import itertools
import os

import numpy as np
import pytest
import torch
from helpers import karate

import dgl_slr as slr
from dgl_slr.methods.slr import adaptation, from_nothing
from dgl_slr.predictors import checkpoint

PAIRS = [(0, 9), (5, 20), (1, 33)]


def fit(checkpoint=None, **settings):
    return slr.SLR(**{"steps": 20, "views": 4, "device": "cpu"} | settings).fit(karate(), checkpoint=checkpoint)


def counting(monkeypatch, module, name, interrupt_at=None):
    """Count the calls of a function, and press Ctrl-C at one of them."""
    calls, function = [], getattr(module, name)

    def spy(*arguments):
        calls.append(1)
        if len(calls) == interrupt_at:
            raise KeyboardInterrupt
        return function(*arguments)

    monkeypatch.setattr(module, name, spy)
    return calls


def interrupt(folder, module=adaptation, name="read_view", call=3, **settings):
    with pytest.MonkeyPatch.context() as patch:
        counting(patch, module, name, call)
        with pytest.raises(KeyboardInterrupt):
            fit(folder, **settings)


@pytest.mark.parametrize(
    ("pretrained", "module", "name", "call", "left"),
    [
        (True, adaptation, "read_view", 3, 2),
        (True, adaptation, "is_checkpoint", 14, 20),
        (False, from_nothing, "training_batch", 2, 3),
        (False, from_nothing, "is_checkpoint", 14, 8),
        (False, adaptation, "read_view", 4, 1),
    ],
)
def test_a_resumed_fit_does_only_the_rest_and_gives_the_same_model(
    tmp_path, monkeypatch, pretrained, module, name, call, left
):
    whole = fit(pretrained=pretrained)
    interrupt(tmp_path / "kept", module, name, call, pretrained=pretrained)
    calls = counting(monkeypatch, module, name)
    resumed = fit(tmp_path / "kept", pretrained=pretrained)
    assert len(calls) == left
    assert np.array_equal(resumed.predict(PAIRS), whole.predict(PAIRS))
    assert resumed.history.equals(whole.history)
    resumed.save(tmp_path / "m.slr")
    assert not any((tmp_path / "kept").iterdir())


def test_other_files_in_the_folder_stay(tmp_path, write):
    write("mine", "notes.txt")
    fit(tmp_path).save(tmp_path / "m.slr")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.slr", "notes.txt"]


class Counting(slr.Predictor):
    """Its fit draws a number, unless the checkpoint holds one."""

    name = "counting"
    resumes = True
    draws = itertools.count()

    def _fit(self, data, val):
        self.drawn = self._checkpoint.load("drawn", torch.device("cpu"))
        if self.drawn is None:
            self.drawn = torch.full((100,), float(next(self.draws)))
            self._checkpoint.save("drawn", lambda: self.drawn)

    def _state(self):
        return {"drawn": self.drawn.numpy()}

    def _restore(self, state):
        self.drawn = torch.tensor(state["drawn"])

    def _scorer(self, data):
        return lambda pairs: self.drawn[: len(pairs)].numpy()


def disk_full(*arguments):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_the_work_survives_until_the_model_is_saved(tmp_path, monkeypatch):
    folder = tmp_path / "kept"
    first = Counting().fit(karate(), checkpoint=folder)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", disk_full)
        with pytest.raises(OSError, match="No space"):
            first.save(tmp_path / "m.slr")
    other = Counting(seed=1).fit(karate(), checkpoint=folder)
    other.save(tmp_path / "other.slr")
    again = Counting().fit(karate(), checkpoint=folder)
    assert again.predict([(0, 9)]) == first.predict([(0, 9)]) != other.predict([(0, 9)])
    again.save(tmp_path / "m.slr")
    assert not any(folder.iterdir())


@pytest.mark.parametrize("room", [0, 300, 900, 1500])
def test_a_full_disk_names_the_checkpoint(tmp_path, monkeypatch, room):
    def write(self, content):
        sizes.append(len(content))
        if sum(sizes) > room:
            disk_full()
        return len(content)

    sizes = []
    monkeypatch.setattr(checkpoint._SummingWriter, "write", write)
    with pytest.raises(OSError, match="No space.*drawn.slr-checkpoint"):
        Counting().fit(karate(), checkpoint=tmp_path)
    assert not any(tmp_path.iterdir())


def test_any_changed_byte_stops_a_fit_from_resuming(tmp_path):
    Counting().fit(karate(), checkpoint=tmp_path)
    path = next(tmp_path.glob("*drawn*"))
    whole = path.read_bytes()
    flipped = [whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :] for place in range(0, len(whole), 29)]
    for damaged in [*flipped, b"", whole[:32], whole[:-1], whole + b"0"]:
        path.write_bytes(damaged)
        with pytest.raises(slr.InputError, match=f"{path.name} is damaged"):
            Counting().fit(karate(), checkpoint=tmp_path)


def test_another_fit_is_refused_and_loses_nothing(tmp_path):
    interrupt(tmp_path)
    before = set(tmp_path.iterdir())
    with pytest.raises(slr.InputError, match="unfinished fit with another graph, other settings"):
        fit(tmp_path, seed=1)
    assert set(tmp_path.iterdir()) == before


def test_bad_checkpoints(tmp_path, write):
    interrupt(tmp_path)
    path = next(tmp_path.iterdir())
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(slr.InputError, match=f"{path.name} is damaged"):
        fit(tmp_path)
    with pytest.raises(slr.InputError, match="must be a folder"):
        fit(write("a,b"))
    with pytest.raises(slr.InputError, match="katz cannot resume"):
        slr.make_predictor("katz").fit(karate(), checkpoint=tmp_path)
