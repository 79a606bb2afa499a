"""Files of pre-trained weights, and the one that ships with the package."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from dgl_slr._errors import InputError
from dgl_slr._files import PathLike, user_path, write_whole
from dgl_slr.pairs.encoder import InputNames

SHIPPED = Path(__file__).with_name("pretrained.safetensors")
_KEY = "dgl_slr.weights"

# The tensors whose last axis runs over the input columns of nodes, of links or of pairs.
_INPUT_OF = {
    "line_pass.standardize_nodes.mean": "nodes",
    "line_pass.standardize_nodes.scale": "nodes",
    "line_pass.node_in.0.weight": "nodes",
    "line_pass.summary_of_inputs.weight": "nodes",
    "readout.end_inputs.weight": "nodes",
    "line_pass.standardize_links.mean": "links",
    "line_pass.standardize_links.scale": "links",
    "line_pass.link_in.weight": "links",
    "readout.head.standardize.mean": "pairs",
    "readout.head.standardize.scale": "pairs",
    "readout.head.encoding.weight": "pairs",
    "readout.head.direct.weight": "pairs",
}


class Weights(NamedTuple):
    """The weights of an `SLRNet`, with what is needed to put them into one for any kind of graph."""

    tensors: dict[str, Tensor]
    inputs: InputNames
    hidden_feats: int
    num_layers: int
    recipe: dict[str, Any]  # How they were trained.


def write_weights(weights: Weights, path: PathLike) -> None:
    """Write one safetensors file, whole or not at all."""
    description = {name: value for name, value in weights._asdict().items() if name != "tensors"}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in weights.tensors.items()}
    write_whole(path, safetensors.torch.save(tensors, {_KEY: json.dumps(description)}))


def read_weights(path: PathLike = SHIPPED) -> Weights:
    """The inverse of `write_weights`."""
    try:
        with safetensors.safe_open(user_path(path), "pt") as file:
            description = json.loads((file.metadata() or {})[_KEY])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        description["inputs"] = InputNames(*map(tuple, description["inputs"]))
        return Weights(tensors, **description)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file of weights") from None
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} is not a file of weights that `python -m dgl_slr.pretraining` wrote") from None


def matched_by_name(
    own: Mapping[str, Tensor], own_inputs: InputNames, other: Mapping[str, Tensor], other_inputs: InputNames
) -> dict[str, Tensor]:
    """Another network's tensors, laid out for the inputs of this one. Whatever it lacks has no effect."""
    state = {}
    for name, tensor in own.items():
        state[name] = torch.ones_like(tensor) if name.endswith(".scale") else torch.zeros_like(tensor)
    for name, tensor in other.items():
        if name not in _INPUT_OF:
            state[name] = tensor
            continue
        own_names = getattr(own_inputs, _INPUT_OF[name])
        other_names = getattr(other_inputs, _INPUT_OF[name])
        shared = [column for column in own_names if column in other_names]
        values = tensor[..., [other_names.index(column) for column in shared]]
        state[name][..., [own_names.index(column) for column in shared]] = values.to(state[name])
    return state
