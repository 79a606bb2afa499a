"""`dgl-slr classify`: the probability of each relation, for each pair of a file."""

from typing import Any

from dgl_slr.cli import options


@options.with_reading
def classify(
    model: options.SavedModel,
    pairs: options.Pairs,
    reading: options.Reading,
    output: options.Output = None,
    features: options.Features = None,
    graph: options.OtherGraph = None,
    device: options.Device = "auto",
) -> None:
    """Give the probability of each relation, for pairs that are taken to be linked. The file is read as by predict."""
    import pandas as pd

    from dgl_slr.cli import files, models
    from dgl_slr.graph.triple_ids import require_relations
    from dgl_slr.io.pairs import read_pairs

    files.check_table_output(output, inputs=[model, pairs, graph, features])
    predictor, against, layout = models.load_for_pairs(model, reading, graph=graph, features=features, device=device)
    require_relations(predictor.network, "classify")

    def classified(table: Any) -> Any:
        probabilities = predictor.classify(table, **against)
        return pd.concat([table[["source", "target"]], probabilities.rename(columns=str)], axis=1)

    network = against["graph"] or predictor.network
    files.write_table(map(classified, read_pairs(pairs, network, layout, needs_relation=False)), output)
