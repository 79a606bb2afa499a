"""`dgl-slr classify`: the probability of each relation, for each pair of a file."""

from functools import partial
from typing import Any

from dgl_slr.cli import options


@options.with_reading
def classify(
    model: options.SavedModel,
    pairs: options.Pairs,
    reading: options.Reading,
    keep_unknown: options.KeepUnknown = False,
    output: options.Output = None,
    features: options.Features = None,
    graph: options.OtherGraph = None,
    device: options.Device = "auto",
) -> None:
    """Give the probability of each relation, for pairs that are taken to be linked. The file is read as by predict."""
    from dgl_slr.cli import files, models
    from dgl_slr.graph.triple_ids import require_relations
    from dgl_slr.io.pairs import read_pairs
    from dgl_slr.predictors import relations, unlinked

    files.check_table_output(output, inputs=[model, pairs, graph, features])
    predictor, network, data, layout = models.load_for_pairs(
        model, reading, graph=graph, features=features, device=device
    )
    require_relations(network, "classify")
    num_unknown = 0

    def classified(block: Any) -> Any:
        nonlocal num_unknown
        num_unknown += len(block.ids) - len(block.numbers)
        probabilities = unlinked.apart(partial(relations.classify, predictor), data, block.numbers[:, :2].copy())
        results = dict(zip(map(str, network.relations), probabilities.T, strict=True))
        return block.table(results | network.name_columns(block.numbers))

    blocks = read_pairs(pairs, network, layout, needs_relation=False, keep_unknown=keep_unknown)
    files.write_table(map(classified, blocks), output)
    models.say_unknown_pairs(num_unknown)
