"""`dgl-slr benchmark`: methods side by side in accuracy, time and memory."""

from pathlib import Path
from typing import Annotated

import typer

import dgl_slr as slr
from dgl_slr._files import check_destination, short_names
from dgl_slr.cli import options


@options.with_reading
def benchmark(
    graphs: Annotated[list[str], typer.Argument(help="Graph files or data sets. `all` is the paper's fourteen.")],
    reading: options.Reading,
    methods: Annotated[
        str, typer.Option(help="Separated by commas, or `all`. Settings follow colons: seal:hops=1.")
    ] = "slr,seal,resource-allocation",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for runs.csv, summary.md and plots. Runs resume.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="How many splits.")] = 3,
    test: Annotated[float, typer.Option(help="The share of links to hide.")] = 0.2,
    negatives: options.Negatives = "uniform",
    per_node: Annotated[
        bool, typer.Option("--per-node", help="Each node hides its own share. Adds Recall@20.")
    ] = False,
    pairs: Annotated[int, typer.Option(help="Time inference on this many pairs; 0 skips that.")] = 100_000,
    device: options.Device = "cpu",
    threads: Annotated[int | None, typer.Option(help="For each run.")] = None,
    time_limit: Annotated[float, typer.Option(help="Seconds for each run.")] = 3600,
    memory_limit: Annotated[float | None, typer.Option(help="GB for each run. By default, what is free.")] = None,
    jobs: Annotated[int, typer.Option(help="Runs at a time. More than one disturbs the times.")] = 1,
    features: options.Features = None,
) -> None:
    """Compare methods on the same splits: accuracy, time and memory, each run in its own process."""
    from dgl_slr.cli import files
    from dgl_slr.comparison.summary import write_summary
    from dgl_slr.comparison.tables import markdown
    from dgl_slr.methods.registry import method_names

    if graphs == ["all"]:
        graphs = list(slr.datasets.NAMES)
    networks = [files.read_network(name, reading) for name in graphs]
    if output is not None:
        output.mkdir(parents=True, exist_ok=True)
        for name in ("runs.csv", "summary.md"):
            check_destination(output / name, inputs=[*graphs, features])
    runs = slr.compare(
        method_names() if methods == "all" else methods,
        dict(zip(short_names(graphs), networks, strict=True)),
        seeds=seeds,
        features=files.read_features(features, reading, networks[0]),
        test=test,
        negatives=negatives,
        per_node=per_node,
        pairs=pairs,
        curve=output is not None,
        device=device,
        threads=threads,
        time_limit=time_limit,
        memory_limit=memory_limit,
        jobs=jobs,
        output=None if output is None else output / "runs.csv",
    )
    files.say(markdown(slr.summarize(runs)))
    if output is None:
        files.write_table([runs], None)
    else:
        write_summary(runs, output)
        files.say(f"Wrote the runs, the summary and the plots to {output}.")
