"""Choosing between the two forms of the operations on arcs."""

from __future__ import annotations

from types import ModuleType

import torch

from dgl_slr.nn.relations import compiled, tensors


def backend_for(device: torch.device) -> ModuleType:
    """The operations that are quickest on this device."""
    return compiled if device.type == "cpu" else tensors
