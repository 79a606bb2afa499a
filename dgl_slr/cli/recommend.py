"""`dgl-slr recommend`: the likeliest new links."""

from typing import Annotated

import typer

import dgl_slr as slr
from dgl_slr.cli import options


@options.with_reading
@options.with_model_options
def recommend(
    edges: options.GraphOrModel,
    reading: options.Reading,
    model_options: options.ModelOptions,
    k: Annotated[int, typer.Option("-k", min=1, help="How many links, overall or for each node.")] = 10,
    node: Annotated[
        list[str] | None, typer.Option(help="List partners for this node, or with a type user:7. Can be repeated.")
    ] = None,
    each: Annotated[bool, typer.Option("--each", help="List partners for every node.")] = False,
    as_relation: options.AsRelation = None,
    incoming: Annotated[bool, typer.Option("--incoming", help="List links to the nodes, not from them.")] = False,
    among: Annotated[list[str] | None, typer.Option(help="Propose only this node. Can be repeated.")] = None,
    exhaustive: Annotated[bool, typer.Option("--exhaustive", help="Score every pair, however many.")] = False,
    probability: options.Probability = False,
    base_rate: options.BaseRate = None,
    output: options.Output = None,
    graph: options.OtherGraph = None,
) -> None:
    """List the likeliest new links, best first."""
    from dgl_slr.cli import files, models

    if node and each:
        raise slr.InputError("give --node or --each, not both")
    files.check_table_output(output, inputs=[edges, graph, model_options.features])
    models.check_base_rate(base_rate)
    relation = models.asked_relation(as_relation, reading, is_saved=models.is_model_file(edges), graph=graph)
    named_nodes = [*(node or []), *(among or [])]
    model, against = models.load_or_fit(edges, reading, model_options, graph=graph, ids=named_nodes, relation=relation)

    nodes = node or None
    if each:
        network = against["graph"] or model.network
        side = network.links.side
        nodes = network.labels if side is None else network.labels[side == incoming]
    direction = "in" if incoming else "out"
    table = model.recommend(
        nodes, k, relation=relation, direction=direction, among=among or None, exhaustive=exhaustive or None, **against
    )
    if probability or base_rate:
        probabilities = model.probabilities(table["score"].to_numpy(), base_rate, relation=table.get("relation"))
        table.insert(table.columns.get_loc("score") + 1, "probability", probabilities)
        models.say_base_rate(model, base_rate)
    files.write_table([table], output)
