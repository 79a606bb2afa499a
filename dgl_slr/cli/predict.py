"""`dgl-slr predict`: a score for each pair of a file."""

from typing import Annotated, Any

import typer

from dgl_slr.cli import options


@options.with_reading
def predict(
    model: options.SavedModel,
    pairs: options.Pairs,
    reading: options.Reading,
    as_relation: options.AsRelation = None,
    probability: options.Probability = False,
    base_rate: options.BaseRate = None,
    sort: Annotated[bool, typer.Option("--sort", help="Put the best pairs first.")] = False,
    keep_unknown: options.KeepUnknown = False,
    output: options.Output = None,
    features: options.Features = None,
    graph: options.OtherGraph = None,
    device: options.Device = "auto",
) -> None:
    """Score the pairs in a file, and keep its other columns.

    --source, --target, --header, --sep and --sheet describe that file.
    """
    import pandas as pd

    from dgl_slr.cli import files, models
    from dgl_slr.io.pairs import read_pairs

    files.check_table_output(output, inputs=[model, pairs, graph, features])
    models.check_base_rate(base_rate)
    relation = models.asked_relation(as_relation, reading, is_saved=True, graph=graph)
    predictor, network, data, layout = models.load_for_pairs(
        model, reading, graph=graph, features=features, device=device
    )
    wants_probability = probability or base_rate is not None
    num_unknown = 0

    def scored(block: Any) -> Any:
        nonlocal num_unknown
        num_unknown += len(block.ids) - len(block.numbers)
        results = {"score": predictor._score_together(data, block.numbers)}
        if wants_probability:
            results["probability"] = predictor._probabilities_of(data, block.numbers, results["score"], base_rate)
        return block.table(results | network.name_columns(block.numbers))

    tables: Any = map(scored, read_pairs(pairs, network, layout, relation=relation, keep_unknown=keep_unknown))
    if sort:
        tables = [pd.concat(tables).sort_values("score", ascending=False, kind="stable")]
    files.write_table(tables, output)
    models.say_unknown_pairs(num_unknown)
    if wants_probability:
        models.say_base_rate(predictor, base_rate)
