"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from dgl_slr._errors import InputError
from dgl_slr.cli import startup

Graph = Annotated[str, typer.Argument(help="A graph file, - for standard input, or a data set such as USAir.")]
GraphOrModel = Annotated[str, typer.Argument(help="A graph file or data set to fit on, or a saved model.")]
SavedModel = Annotated[Path, typer.Argument(help="A model that `fit` saved.")]
Pairs = Annotated[Path, typer.Argument(help="A table with one pair of nodes a row, or - for standard input.")]
AsRelation = Annotated[str | None, typer.Option("--as", help="The relation to ask about, such as treats.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write the table here: .csv, .tsv, .parquet or .graphml.")
]
OtherGraph = Annotated[str | None, typer.Option("--graph", help="Score against this whole graph, not the model's own.")]
Features = Annotated[Path | None, typer.Option(help="A table of node features, with a column of ids.")]
Method = Annotated[str | None, typer.Option(help="The method to fit, slr by default, with any settings: slr:steps=50.")]
NoTrain = Annotated[bool, typer.Option("--no-train", help="Use slr's pre-trained weights as they are: much quicker.")]
Count = Annotated[int, typer.Option("-k", min=1, help="How many to list.")]
Probability = Annotated[bool, typer.Option("--probability", help="Add the calibrated chance of being a missing link.")]
BaseRate = Annotated[
    float | None, typer.Option(help="The share of missing links among random pairs. Implies --probability.")
]
KeepUnknown = Annotated[
    bool, typer.Option("--keep-unknown", help="Mark a pair with an unknown id and leave its score empty.")
]
Calibrate = Annotated[bool, typer.Option("--calibrate", help="Prepare for --probability now, not at each use.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Device = Annotated[str, typer.Option(help="auto, cpu or cuda.")]
Negatives = Annotated[str, typer.Option(help="uniform, near (a few hops apart) or hard (as in HeaRT).")]

# The options of `read_graph`, and on the table of features, that the user gave, by name.
Reading = dict[str, Any]
# Those of them that say how text is written. They hold for every file that a command reads.
SPELLING_OPTIONS = ("encoding", "decimal")

_READING_OPTIONS = {
    "source": Annotated[str | None, typer.Option(help="The column of a link's first end: its name, or number from 0.")],
    "target": Annotated[str | None, typer.Option(help="The column of a link's second end.")],
    "weight": Annotated[
        str | None, typer.Option(help="Use this column or attribute as weights. For a matrix: weight.")
    ],
    "no_weight": Annotated[
        bool | None, typer.Option("--no-weight", help="Take every row as a link, even if its weight is 0 or negative.")
    ],
    "time": Annotated[str | None, typer.Option(help="Use this column as the time at which each link appeared.")],
    "relation": Annotated[
        str | None,
        typer.Option(help="Use this column as each link's relation, or `sign` for the signs of the weights."),
    ],
    "repeats": Annotated[
        bool | None, typer.Option("--repeats", help="Keep every occurrence of a link, and suggest known pairs too.")
    ],
    "directed": Annotated[bool | None, typer.Option("--directed", help="Keep the two directions of a pair apart.")],
    "bipartite": Annotated[
        bool | None, typer.Option("--bipartite/--no-bipartite", help="Whether the two columns are two kinds of node.")
    ],
    "format": Annotated[str | None, typer.Option(help="The file's format, where its name does not say.")],
    "header": Annotated[
        bool | None, typer.Option("--header/--no-header", help="Whether the first row names the columns.")
    ],
    "sep": Annotated[str | None, typer.Option(help="The separator, where it is not found by itself.")],
    "sheet": Annotated[str | None, typer.Option(help="Which sheet, array, graph or member of a zip archive to read.")],
    "encoding": Annotated[str | None, typer.Option(help="The encoding of the text files, such as cp1250.")],
    "decimal": Annotated[str | None, typer.Option(help="The decimal mark, . or , where a column leaves it open.")],
    "dayfirst": Annotated[
        bool | None, typer.Option("--dayfirst/--no-dayfirst", help="Whether 01/02/2020 is the first of February.")
    ],
}

_FEATURE_OPTIONS = {
    "features_id": Annotated[str | None, typer.Option(help="The column of --features that holds the ids.")],
    "features_side": Annotated[
        str | None, typer.Option(help="Whose ids those are: source, target, a column of the graph or a node type.")
    ],
    "names": Annotated[str | None, typer.Option(help="Show this column of --features as the nodes' names.")],
}


class ModelOptions(NamedTuple):
    """The options of a command that may fit a model."""

    features: Features = None
    method: Method = None
    no_train: NoTrain = False
    seed: Seed = 0
    device: Device = "auto"


def of_graph(reading: Reading) -> Reading:
    """The options that are not about the table of features alone."""
    return {name: value for name, value in reading.items() if name not in _FEATURE_OPTIONS}


def flag(name: str) -> str:
    """An option as the user types it."""
    return "--" + name.replace("_", "-")


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `read_graph`, and if it takes `--features`, those on that table.

    It receives those that were set, in its parameter `reading`.
    """
    annotations = dict(_READING_OPTIONS)
    if "features" in inspect.signature(command).parameters:
        annotations |= _FEATURE_OPTIONS

    def run(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in annotations}
        reading = {name: value for name, value in values.items() if value is not None}
        if reading.pop("no_weight", False):
            if "weight" in reading:
                raise InputError("give --weight or --no-weight, not both")
            reading["weight"] = False
        on_features = sorted(reading.keys() & _FEATURE_OPTIONS.keys())
        if on_features and arguments["features"] is None:
            raise InputError(f"{flag(on_features[0])} describes the file given with --features, but there is none")
        startup.load_library()
        command(**arguments, reading=reading)

    return _standing_for(command, run, "reading", annotations, defaults={})


def with_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the `ModelOptions`, which it receives in its parameter `model_options`. Put this innermost."""

    def run(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in ModelOptions._fields}
        command(**arguments, model_options=ModelOptions(**values))

    return _standing_for(command, run, "model_options", ModelOptions.__annotations__, ModelOptions._field_defaults)


def _standing_for(
    command: Callable[..., None],
    run: Callable[..., None],
    bundle: str,
    annotations: dict[str, Any],
    defaults: dict[str, Any],
) -> Callable[..., None]:
    """Make `run` look like `command` with options in place of its parameter `bundle`, since Typer reads signatures."""
    parameters = [item for item in inspect.signature(command).parameters.values() if item.name != bundle]
    for name, annotation in annotations.items():
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, kind, default=defaults.get(name), annotation=annotation))
    functools.update_wrapper(run, command)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
