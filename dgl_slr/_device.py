"""Choosing a device, and the precision to work in there."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch

from dgl_slr._errors import InputError
from dgl_slr._kernels import aligned_zeros


def choose_device(name: str) -> torch.device:
    """Turn the setting `device` into a torch device that this machine has.

    Parameters
    ----------
    name : str or torch.device
        "cpu", "cuda", a GPU such as "cuda:1", or "auto", which takes a GPU if there is one.

    Returns
    -------
    torch.device
        A GPU always comes with its index.

    Raises
    ------
    InputError
        If this machine lacks the device. The message lists those that it has.

    Examples
    --------
    >>> choose_device("cpu")
    device(type='cpu')
    """
    num_gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    choices = ["auto", "cpu"]
    if num_gpus > 0:
        choices.append("cuda")
        choices.extend(f"cuda:{index}" for index in range(num_gpus))
    if str(name) not in choices:
        raise InputError(f"device must be one of {', '.join(choices)} on this machine; got {name!r}")

    if num_gpus > 0 and str(name) in ("auto", "cuda"):
        # The index is fixed now, since another thread's current device may differ.
        return torch.device("cuda", torch.cuda.current_device())
    if name == "auto":
        return torch.device("cpu")
    return torch.device(name)


def full_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Turn off a caller's autocast. Counts of paths and sums over a graph need more than half precision."""
    return torch.autocast(device.type, enabled=False) if device.type in ("cpu", "cuda") else nullcontext()


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """`tensor.to(device)`, but a copy from the host joins the device's queue, and does not wait for it to empty."""
    return tensor.to(device, non_blocking=tensor.is_cpu)


def large_tensor(shape: tuple[int, ...], like: torch.Tensor) -> torch.Tensor:
    """`like.new_empty(shape)`, for a table whose rows are read or written in no order.

    NumPy asks the system for huge pages and torch does not. With them, reaching a scattered row takes half the time.
    """
    if like.device.type == "cpu" and like.dtype == torch.float32:
        return torch.from_numpy(aligned_zeros(shape, np.float32))
    return like.new_empty(shape)
