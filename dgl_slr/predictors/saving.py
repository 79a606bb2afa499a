"""What a model file holds: from a fitted predictor to the file's entries, and back. `storage` reads and writes it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from dgl_slr import _ranks as ranks
from dgl_slr._errors import one_of
from dgl_slr._files import PathLike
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
    state_arrays, state_values = _split_state(model._state())
    description = {
        "method": model.name,
        "settings": saved_settings(model),
        "state": state_values,
        "labels": storage.labels_to_json(fitted.network.labels),
        "feature_columns": fitted.feature_schema,
        "link_columns": fitted.network.columns,
    }
    if fitted.network.side_names:
        description["side_names"] = list(fitted.network.side_names)
    if fitted.network.links.kind.relational:
        description["relations"] = storage.labels_to_json(fitted.network.relations)
        description["node_types"] = list(fitted.network.node_types)
    if user_class_name(type(model)) is not None:
        description["class"] = user_class_name(type(model))
    arrays = fitted.data.arrays()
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
    labels = storage.labels_from_json(file.description["labels"])
    if "side_names" in file.description:
        labels.name = tuple(file.description["side_names"])
    data = Data.from_arrays(len(labels), file.arrays)
    relations = storage.labels_from_json(file.description.get("relations", 0))
    network = Network(data.links, labels, relations=relations, node_types=tuple(file.description.get("node_types", ())))
    network.columns = file.description["link_columns"]
    curve = storage.section(file.arrays, "calibration")
    return Fitted(
        network,
        data,
        feature_schema=file.description["feature_columns"],
        validation_links=file.arrays["val"],
        calibration=Calibration(**curve) if curve else None,
    )


def _split_state(state: storage.State) -> tuple[storage.Arrays, dict[str, Any]]:
    """A method's arrays, and its plain JSON values."""
    arrays = {name: np.asarray(value) for name, value in state.items() if hasattr(value, "__array__")}
    values = {name: value for name, value in state.items() if name not in arrays}
    return arrays, values
