"""`dgl-slr doubtful`: the known links that fit least."""

from dgl_slr.cli import options


@options.with_reading
@options.with_model_options
def doubtful(
    edges: options.GraphOrModel,
    reading: options.Reading,
    model_options: options.ModelOptions,
    k: options.Count = 10,
    output: options.Output = None,
) -> None:
    """List the known links that the rest of the graph supports least."""
    from dgl_slr.cli import files, models

    files.check_table_output(output, inputs=[edges, model_options.features])
    model, against = models.load_or_fit(edges, reading, model_options)
    files.write_table([model.doubtful(k, **against)], output)
