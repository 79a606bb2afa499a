"""`dgl-slr evaluate`: how well hidden links are found again."""

from pathlib import Path
from typing import Annotated

import typer

import dgl_slr as slr
from dgl_slr._files import check_destination
from dgl_slr.cli import options


@options.with_reading
def evaluate(
    edges: options.Graph,
    reading: options.Reading,
    methods: Annotated[
        str | None, typer.Option("--methods", "--method", help="Separated by commas. By default slr and baselines.")
    ] = None,
    no_train: options.NoTrain = False,
    test: Annotated[float, typer.Option(help="The share of links to hide: the latest, with --time.")] = 0.1,
    per_node: Annotated[
        bool, typer.Option("--per-node", help="Each node hides its own share, or with --test 1 one link.")
    ] = False,
    k: Annotated[
        list[int] | None, typer.Option("-k", min=1, help="Give Recall@K and NDCG@K of each node's list.")
    ] = None,
    top: Annotated[list[int] | None, typer.Option(min=1, help="Give the precision of this many suggestions.")] = None,
    negatives: options.Negatives = "uniform",
    hops: Annotated[int, typer.Option(help="The reach of near negatives.")] = 4,
    per_link: Annotated[int, typer.Option(help="How many hard negatives each link gets.")] = 100,
    connected: Annotated[bool, typer.Option("--connected", help="Hide no link that splits the graph.")] = False,
    by_relation: Annotated[bool, typer.Option("--by-relation", help="Give a row for each relation too.")] = False,
    by_node: Annotated[
        bool, typer.Option("--by-node", help="Give each node's Recall@K and NDCG@K, not means.")
    ] = False,
    report: Annotated[Path | None, typer.Option(help="Also write one HTML page, with curves and suggestions.")] = None,
    output: options.Output = None,
    features: options.Features = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Hide some links, fit on the rest, and report how well each method finds them."""
    from dgl_slr.cli import files, models
    from dgl_slr.comparison.report import write_page
    from dgl_slr.comparison.trial import Trial
    from dgl_slr.evaluation.evaluate import LIST_LENGTH
    from dgl_slr.graph.triple_ids import require_relations

    files.check_table_output(output, inputs=[edges, features])
    if report:
        check_destination(report, inputs=[edges, features], other_outputs=[output])
    if not test:
        raise slr.InputError("--test must be above 0")
    trial = Trial(methods, seed=seed, device=device)
    if no_train:
        models.skip_training(trial.models)
    network = files.read_network(edges, reading)
    if by_relation:
        require_relations(network, "--by-relation")
    if (k or by_node) and network.links.kind.relational:
        raise slr.InputError("-k and --by-node are for a graph without relations; its Hits@K and MRR rank all nodes")
    if by_node and not k:
        k = [LIST_LENGTH]
    feature_table = files.read_features(features, reading, network)

    split = trial.hide(
        network, test=test, per_node=per_node, connected=connected, negatives=negatives, hops=hops, per_link=per_link
    )
    files.say(f"Testing on {len(split.test.pos):,} hidden links and {len(split.test.neg):,} {negatives} non-links.")
    if network.links.kind.relational:
        files.say(
            "Hits and MRR rank each end among all nodes, without the other true triples. Ties take the mean rank."
        )
    if network.links.kind.repeating:
        files.say(
            "Hidden links include pairs that have met before. auc_known is among those, and auc_new among the rest."
        )
    trial.fit(feature_table, k=k or (), top=top or ())
    if report:
        write_page(report, trial, title=Path(edges).name)
        files.say(f"Wrote the report to {report}.")
    table = trial.node_figures() if by_node else trial.figures(by_relation=by_relation)
    files.write_table([table.round(dict.fromkeys(table.columns.drop("node", errors="ignore"), 4))], output)
