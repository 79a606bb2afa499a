"""A device that computes on the CPU, but is as strict as a GPU about where its tensors are."""

import contextlib
import weakref

import pytest
import torch
from helpers import using_threads
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

PRETENDED = torch.device("meta")
CPU = torch.device("cpu")
_MAY_MIX = ("copy_", "__set__", "_has_compatible_shallow_copy_type")


class _Strict(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self._storages = weakref.WeakSet()

    def _is_there(self, tensor):
        return tensor.untyped_storage() in self._storages

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        name = func.__name__
        leaves = tree_leaves((args, kwargs))
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
        is_there = any(map(self._is_there, tensors))
        if name in ("device", "_parse_to"):
            return func(*args, **kwargs)
        if func == torch.Tensor.device.__get__:
            return PRETENDED if is_there else CPU
        assert not (is_there and name in ("numpy", "__array__")), "a tensor on the device was read on the host"

        asked = [leaf for leaf in leaves if isinstance(leaf, torch.device)] + ([CPU] if name == "cpu" else [])
        if name == "to" and len(tensors) == 2:
            asked = [PRETENDED if self._is_there(tensors[1]) else CPU]
        if not asked and name not in _MAY_MIX:
            places = {self._is_there(tensor) for tensor in tensors if tensor.dim()}
            assert len(places) <= 1, f"{name} got tensors on two devices"

        args, kwargs = tree_map(lambda leaf: CPU if isinstance(leaf, torch.device) else leaf, (args, kwargs))
        result = func(*args, **kwargs)
        goes_there = asked[0] == PRETENDED if asked else is_there and name != "copy_"
        if asked and goes_there != is_there and isinstance(result, torch.Tensor):
            result = result.clone()
        for leaf in tree_leaves(result):
            if goes_there and isinstance(leaf, torch.Tensor):
                self._storages.add(leaf.untyped_storage())
        return result


@contextlib.contextmanager
def pretended_device(monkeypatch):
    """Inside, predictors run on the pretended device."""
    if not _follows_indexing():
        pytest.skip("this torch is too old to pretend a device: it hides indexing from a TorchFunctionMode")
    monkeypatch.setattr("dgl_slr.predictors.base.choose_device", lambda name: PRETENDED)
    # torch chooses its optimisers' kernels by the device, and does not know this one.
    for optimizer in (torch.optim.Adam, torch.optim.AdamW):
        monkeypatch.setattr(torch.optim, optimizer.__name__, _unfused(optimizer))
    clip = torch.nn.utils.clip_grad_norm_
    monkeypatch.setattr("dgl_slr.methods.neural.clip_grad_norm_", lambda *given, foreach: _outside(clip, *given))
    with using_threads(1), _Strict():  # The mode holds in this thread only.
        yield


def _follows_indexing():
    with _Strict():
        numbers = torch.arange(2, device=PRETENDED)
        return numbers[numbers].device == PRETENDED


def _outside(function, *arguments):
    with torch._C.DisableTorchFunction():
        return function(*arguments)


def _unfused(optimizer):
    class Unfused(optimizer):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options | {"fused": False})

        def step(self):
            return _outside(super().step)

    return Unfused
