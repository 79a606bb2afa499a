"""`dgl-slr fit`: fit a model and save it."""

from pathlib import Path
from typing import Annotated

import typer

from dgl_slr._files import check_destination
from dgl_slr.cli import options


@options.with_reading
@options.with_model_options
def fit(
    edges: options.Graph,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write, such as model.slr.")],
    reading: options.Reading,
    model_options: options.ModelOptions,
    calibrate: options.Calibrate = False,
    checkpoint: Annotated[
        Path | None, typer.Option(help="Keep progress in this folder. After an interruption, repeat the command.")
    ] = None,
) -> None:
    """Fit a model on a graph and save it."""
    from dgl_slr.cli import files, models

    features = model_options.features
    check_destination(output, inputs=[edges, features])
    model = models.unfitted(model_options)
    network = files.read_network(edges, reading)
    models.fit(model, network, files.read_features(features, reading, network), reading, checkpoint=checkpoint)
    if calibrate:
        model.calibrate()
    model.save(output)
    contents = "the graph, its ids and its features" if features and model.uses_features else "the graph and its ids"
    files.say(f"Saved the model to {output}. The file holds {contents}, so share it as you would share those.")
