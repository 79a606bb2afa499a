"""`dgl-slr explain`: what lies behind one pair's score."""

from pathlib import Path
from typing import Annotated

import typer

from dgl_slr._errors import one_of
from dgl_slr._files import check_destination, write_whole
from dgl_slr.cli import options

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@options.with_reading
@options.with_model_options
def explain(
    edges: options.GraphOrModel,
    first: Annotated[str, typer.Argument(help="One end of the pair. A node with a type is written as user:7.")],
    second: Annotated[str, typer.Argument(help="The other end.")],
    reading: options.Reading,
    model_options: options.ModelOptions,
    as_relation: options.AsRelation = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many examples to list for each reason.")] = 5,
    exact: Annotated[
        bool, typer.Option("--exact", help="Run the model again for each effect, in place of estimating it: slower.")
    ] = False,
    plot: Annotated[Path | None, typer.Option(help="Also draw it, to a .png, .svg or .pdf file.")] = None,
) -> None:
    """Show the reasons behind a pair's score, and how much each matters."""
    from dgl_slr.cli import models

    if plot:
        check_destination(plot, inputs=[edges, model_options.features])
        one_of("the suffix of --plot", plot.suffix.lower(), _PLOT_SUFFIXES)
    relation = models.asked_relation(as_relation, reading, is_saved=models.is_model_file(edges), graph=None)
    model, against = models.load_or_fit(edges, reading, model_options, ids=[first, second], relation=relation)
    explanation = model.explain(first, second, k, relation=relation, exact=exact or None, **against)
    print(explanation)
    if plot:
        image_format = plot.suffix.lower().removeprefix(".")
        write_whole(plot, explanation.draw().render(image_format))
