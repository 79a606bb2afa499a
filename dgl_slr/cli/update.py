"""`dgl-slr update`: add links and nodes to a saved model."""

from pathlib import Path
from typing import Annotated

import typer

import dgl_slr as slr
from dgl_slr._errors import counted
from dgl_slr._files import check_destination
from dgl_slr.cli import options


@options.with_reading
def update(
    model: options.SavedModel,
    reading: options.Reading,
    new_links: Annotated[
        str | None, typer.Argument(help="A file with only the new links, or - for standard input.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the result here, and leave the model as it is.")
    ] = None,
    features: options.Features = None,
    calibrate: options.Calibrate = False,
    device: options.Device = "auto",
) -> None:
    """Add links and nodes to a saved model, without training. The file is read as that of the fit was."""
    from dgl_slr.cli import files, models
    from dgl_slr.predictors.updating import read_new_links

    if new_links is None and features is None:
        raise slr.InputError("give a file of new links, --features, or both")
    output = output or model
    check_destination(output, inputs=[new_links, features])
    predictor = slr.load(model, device=device)
    before = predictor.network
    added = None
    if new_links is not None:
        with files.without_notices():
            added = read_new_links(new_links, before, **options.of_graph(reading))
        files.say(added.summary)
    else:
        models.refuse_graph_options(reading, has_features=True, problem="there is no file of new links")
    predictor.update(added, files.read_features(features, reading, before), names=reading.get("names"))
    if calibrate:
        predictor.calibrate()
    predictor.save(output)

    after = predictor.network
    new_nodes = counted(after.num_nodes - before.num_nodes, "node")
    new_pairs = counted(after.num_links - before.num_links, "link")
    files.say(f"Added {new_nodes} and {new_pairs}. The model in {output} has {after.describe()}.")
