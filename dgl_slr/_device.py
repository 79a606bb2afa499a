"""From the name of a device to the device."""

from __future__ import annotations

import torch

from dgl_slr._errors import InputError


def choose_device(name: str) -> torch.device:
    """`auto` is a GPU if there is one. A device that this machine lacks is an error that lists those it has."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
    choices = ["auto", "cpu", *(["cuda"] if gpus else []), *gpus]
    if str(name) not in choices:
        raise InputError(f"device must be one of {', '.join(choices)} on this machine; got {name!r}")
    if gpus and str(name) in ("auto", "cuda"):
        return torch.device("cuda", torch.cuda.current_device())  # Another thread's current device may differ.
    return torch.device("cpu" if name == "auto" else name)
