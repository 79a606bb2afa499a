"""`dgl-slr predict`: a score for each pair of a file."""

from typing import Any

from dgl_slr.cli import options


@options.with_reading
def predict(
    model: options.SavedModel,
    pairs: options.Pairs,
    reading: options.Reading,
    as_relation: options.AsRelation = None,
    probability: options.Probability = False,
    base_rate: options.BaseRate = None,
    output: options.Output = None,
    features: options.Features = None,
    graph: options.OtherGraph = None,
    device: options.Device = "auto",
) -> None:
    """Score the pairs in a file, in their order. --source, --target, --header, --sep and --sheet describe that file."""
    from dgl_slr.cli import files, models
    from dgl_slr.io.pairs import read_pairs

    files.check_table_output(output, inputs=[model, pairs, graph, features])
    models.check_base_rate(base_rate)
    relation = models.asked_relation(as_relation, reading, is_saved=True, graph=graph)
    predictor, against, layout = models.load_for_pairs(model, reading, graph=graph, features=features, device=device)
    network = against["graph"] or predictor.network
    wants_probability = probability or base_rate is not None

    def scored(table: Any) -> Any:
        if not wants_probability:
            return table.assign(score=predictor.predict(table, **against))
        scores, probabilities = predictor._scores_and_probabilities(table, base_rate, **against)
        return table.assign(score=scores, probability=probabilities)

    blocks = read_pairs(pairs, network, layout, relation=relation)
    files.write_table(map(scored, blocks), output)
    if wants_probability:
        models.say_base_rate(predictor, base_rate)
