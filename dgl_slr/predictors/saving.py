"""What a model file holds: from a fitted predictor to the file's entries, and back. `storage` reads and writes it."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from dgl_slr import _ranks as ranks
from dgl_slr._errors import InputError, one_of
from dgl_slr._files import PathLike
from dgl_slr.graph.growth import with_nodes
from dgl_slr.graph.network import Network
from dgl_slr.predictors import migrations, storage
from dgl_slr.predictors.curve import Calibration
from dgl_slr.predictors.fitted import Fitted
from dgl_slr.predictors.inputs import Data

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

# These say how to run a model, not what it is, so `load` chooses them anew.
_SETTINGS_OF_A_RUN = ("device", "progress")


def saved_settings(model: Predictor) -> dict[str, Any]:
    """The settings that shape the model, as plain Python values."""
    return {
        name: np.asarray(value).tolist() for name, value in model.settings.items() if name not in _SETTINGS_OF_A_RUN
    }


def user_class_name(method: type[Predictor]) -> str | None:
    """The name of a user's own class, or None for one of this package.

    A subclass inherits its parent's `name`, so a model file needs this as well to tell the two apart.
    """
    package = method.__module__.partition(".")[0]
    return None if package == "dgl_slr" else method.__name__


def save_model(model: Predictor, path: PathLike) -> None:
    """Write a fitted model. With several ranks the first writes, and the others wait until the file is there."""
    fitted = model._require_fitted()
    _check_savable(model)
    state_arrays, state_values = _split_state(model._state())
    description = {
        "method": model.name,
        "settings": saved_settings(model),
        "state": state_values,
        "labels": storage.labels_to_json(fitted.network.labels),
        "feature_columns": fitted.feature_schema,
        "link_columns": fitted.network.columns,
        "end_columns": fitted.network.end_columns,
        "spelling": fitted.network.spelling,
        "trained_size": fitted.trained_size,
        "names": [[*key, name] for key, name in fitted.network.names.items()],
        "name_column": fitted.name_column,
    }
    if fitted.network.side_names:
        description["side_names"] = list(fitted.network.side_names)
    if fitted.network.links.kind.relational:
        description["relations"] = storage.labels_to_json(fitted.network.relations)
        description["node_types"] = list(fitted.network.node_types)
    if user_class_name(type(model)) is not None:
        description["class"] = user_class_name(type(model))
    network, whole = fitted.whole
    arrays = Data(fitted.data.links, whole.features).arrays()
    if whole.num_unlinked:
        description["unlinked"] = storage.labels_to_json(network.ids[-whole.num_unlinked :])
        arrays["unlinked_parts"] = network.part[-whole.num_unlinked :]
    arrays["val"] = fitted.validation_links
    arrays |= storage.prefixed("state", state_arrays)
    if fitted.calibration is not None:
        arrays |= storage.prefixed("calibration", fitted.calibration._asdict())
    if ranks.rank() == 0:
        storage.write_model(path, description, arrays)
    ranks.wait_for_all()
    fitted.checkpoint.remove()  # Only now is the work safe without it.


def open_model(file: storage.ModelFile, method: type[Predictor], *, device: str, progress: bool) -> Predictor:
    """The fitted predictor that a file of any format holds. `method` is the class that the file names."""
    migrations.migrate_file(file)
    fitted = _read_fitted(file)
    saved = migrations.SavedMethod(
        version=file.version,
        settings=file.description["settings"],
        state=storage.section(file.arrays, "state") | file.description["state"],
        data=fitted.data,
    )
    migrations.migrate_method(method, saved)
    for setting in saved.settings:
        one_of(f"a setting of {method.name}", setting, method.setting_names())
    model = method(**saved.settings, device=device, progress=progress)
    with model._switching_to(fitted):
        model._restore(saved.state)
    return model


def _read_fitted(file: storage.ModelFile) -> Fitted:
    description = file.description
    labels = storage.labels_from_json(description["labels"])
    if "side_names" in description:
        labels.name = tuple(description["side_names"])
    data = Data.from_arrays(len(labels), file.arrays)
    relations = storage.labels_from_json(description.get("relations", 0))
    linked = Network(data.links, labels, relations=relations, node_types=tuple(description.get("node_types", ())))
    linked.columns = description["link_columns"]
    linked.end_columns = tuple(description.get("end_columns", ()))
    linked.spelling = description.get("spelling", {})

    network = linked
    if "unlinked" in description:
        unlinked_ids = storage.labels_from_json(description["unlinked"])
        network = with_nodes(linked, unlinked_ids, file.arrays["unlinked_parts"])
        data = Data(network.links, data.features, num_unlinked=len(unlinked_ids))
    if data.features is not None and data.features.shape[0] != network.num_nodes:
        raise ValueError("the features do not fit the nodes")
    names = {(part, text): name for part, text, name in description.get("names", [])}
    fitted = Fitted.of(linked, network, data, names=names, trained_size=tuple(description.get("trained_size", ())))
    fitted.name_column = description.get("name_column")
    fitted.feature_schema = description["feature_columns"]
    fitted.validation_links = file.arrays["val"]
    curve = storage.section(file.arrays, "calibration")
    fitted.calibration = Calibration(**curve) if curve else None
    return fitted


def _check_savable(model: Predictor) -> None:
    """Refuse a user's method that a file would not bring back as it is."""
    for name, value in saved_settings(model).items():
        try:
            json.dumps(value)
        except TypeError:
            raise InputError(f"cannot save {name}={value!r}: settings must be numbers, text or lists") from None
    class_name = user_class_name(type(model))
    if class_name is None or model._has_state():
        return
    learned = sorted(vars(model).keys() - vars(type(model)(**model.settings)).keys() - {"_fitted"})
    if learned:
        raise InputError(f"{class_name} learns {learned}, which a file would lose. Write _state and _restore")


def _split_state(state: storage.State) -> tuple[storage.Arrays, dict[str, Any]]:
    """A method's arrays, and its plain JSON values."""
    arrays = {name: np.asarray(value) for name, value in state.items() if hasattr(value, "__array__")}
    values = {name: value for name, value in state.items() if name not in arrays}
    return arrays, values
