"""The base of the package's modules."""

from __future__ import annotations

from torch import nn


class Module(nn.Module):
    """A torch module with DGL's `reset_parameters`. A subclass that holds parameters of its own extends that method."""

    def reset_parameters(self) -> None:
        """Draw all weights anew, those of any modules that were passed in too, and clear batch-norm statistics.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> import torch
        >>> conv = slr.nn.LineGINConv(torch.nn.Linear(5, 8))
        >>> before = conv.apply_func.weight.clone()
        >>> conv.reset_parameters()
        >>> torch.equal(conv.apply_func.weight, before)
        False
        """
        _reset_children(self)


def _reset_children(module: nn.Module) -> None:
    for child in module.children():
        reset = getattr(child, "reset_parameters", None)
        if reset is None:
            _reset_children(child)  # A container, such as `Sequential`.
        else:
            reset()
