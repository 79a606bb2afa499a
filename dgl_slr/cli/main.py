"""The commands and their options. The library is imported inside each, which keeps `--help` quick."""

import os
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import dgl_slr as slr
from dgl_slr._files import short_names

app = typer.Typer(
    help="Predict a graph's missing links. Tables go to standard output as CSV, messages to standard error.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Graph = Annotated[str, typer.Argument(help="An edge list, or the name of a data set such as USAir.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write the table to this file.")]
OtherGraph = Annotated[str | None, typer.Option("--graph", help="Score against this edge list, not the model's own.")]
Method = Annotated[str | None, typer.Option(help="The method to fit: slr by default. `info` lists them.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Device = Annotated[str, typer.Option(help="auto, cpu or cuda.")]
Negatives = Annotated[str, typer.Option(help="uniform, or near: a few hops apart.")]
Source = Annotated[str | None, typer.Option(help="The column of a link's first end: its name, or number from 0.")]
Target = Annotated[str | None, typer.Option(help="The column of a link's second end.")]
Header = Annotated[bool | None, typer.Option("--header/--no-header", help="Whether the first row names the columns.")]
Sep = Annotated[str | None, typer.Option(help="The separator, where it is not found by itself.")]


@app.command()
def demo(k: Annotated[int, typer.Option("-k", help="How many links to list.")] = 10, seed: Seed = 0) -> None:
    """Find missing links between the characters of Les Misérables, offline."""
    from dgl_slr.cli.demo import run_demo

    run_demo(k, seed)


@app.command()
def fit(
    edges: Graph,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write, such as model.slr.")],
    method: Method = None,
    seed: Seed = 0,
    device: Device = "auto",
    source: Source = None,
    target: Target = None,
    header: Header = None,
    sep: Sep = None,
) -> None:
    """Fit a model on an edge list and save it."""
    from dgl_slr.cli import files

    files.check_output(output, edges)
    model = slr.make_predictor(method or "slr", seed=seed, device=device)
    model.fit(files.read_network(edges, files.Layout(source, target, header, sep))).save(output)
    files.say(f"Saved the model to {output}.")


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A model that `fit` saved.")],
    pairs: Annotated[Path, typer.Argument(help="A table with one pair of nodes a row.")],
    output: Output = None,
    graph: OtherGraph = None,
    device: Device = "auto",
    source: Source = None,
    target: Target = None,
    header: Header = None,
    sep: Sep = None,
) -> None:
    """Score the pairs in a file, in their order. The column options describe that file."""
    from dgl_slr.cli import files

    files.check_output(output, model, pairs, graph)
    predictor = slr.load(model, device=device)
    try:
        other = files.read_network(graph, files.Layout()) if graph else None
    except slr.InputError as error:
        raise slr.InputError(
            f"{error}. Here options describe the pairs, so head that file with source,target"
        ) from None
    table = files.read_pairs(pairs, other or predictor.network, files.Layout(source, target, header, sep))
    files.write_table(table.assign(score=predictor.predict(table, graph=other)), output)


@app.command()
def recommend(
    edges: Annotated[str, typer.Argument(help="An edge list or data set to fit on, or a saved model.")],
    k: Annotated[int, typer.Option("-k", min=1, help="How many links, overall or for each node.")] = 10,
    node: Annotated[list[str] | None, typer.Option(help="List partners for this node. Can be repeated.")] = None,
    each: Annotated[bool, typer.Option("--each", help="List partners for every node.")] = False,
    among: Annotated[list[str] | None, typer.Option(help="Propose only this node. Can be repeated.")] = None,
    exhaustive: Annotated[bool, typer.Option("--exhaustive", help="Score every pair, however many.")] = False,
    output: Output = None,
    graph: OtherGraph = None,
    method: Method = None,
    seed: Seed = 0,
    device: Device = "auto",
    source: Source = None,
    target: Target = None,
    header: Header = None,
    sep: Sep = None,
) -> None:
    """List the likeliest new links, best first."""
    from dgl_slr.cli import files
    from dgl_slr.predictors.storage import is_model_file

    if node and each:
        raise slr.InputError("give --node or --each, not both")
    files.check_output(output, edges, graph)
    layout = files.Layout(source, target, header, sep)
    other = files.read_network(graph, layout) if graph else None
    if is_model_file(edges):
        if method:
            raise slr.InputError(f"--method chooses what to fit, but {edges} is a fitted model")
        model = slr.load(edges, device=device)
    else:
        model = slr.make_predictor(method or "slr", seed=seed, device=device)
        network = files.read_network(edges, layout)
        (other or network).node_numbers([*(node or []), *(among or [])])  # A typo should not wait for the fit.
        model.fit(network)
    nodes = (other or model.network).labels if each else node or None
    table = model.recommend(nodes, k, among=among or None, graph=other, exhaustive=exhaustive or None)
    files.write_table(table, output)


@app.command()
def evaluate(
    edges: Graph,
    methods: Annotated[str, typer.Option(help="Methods, separated by commas.")] = "slr,resource-allocation",
    test: Annotated[float, typer.Option(help="The share of links to hide.")] = 0.1,
    negatives: Negatives = "uniform",
    hops: Annotated[int, typer.Option(help="The reach of near negatives.")] = 4,
    connected: Annotated[bool, typer.Option("--connected", help="Hide no link that splits the graph.")] = False,
    output: Output = None,
    seed: Seed = 0,
    device: Device = "auto",
    source: Source = None,
    target: Target = None,
    header: Header = None,
    sep: Sep = None,
) -> None:
    """Hide some links, fit on the rest, and report how well each method finds them."""
    import pandas as pd

    from dgl_slr.cli import files

    files.check_output(output, edges)
    models = [slr.make_predictor(name.strip(), seed=seed, device=device) for name in methods.split(",")]
    if not test:
        raise slr.InputError("--test must be above 0")
    network = files.read_network(edges, files.Layout(source, target, header, sep))
    split = slr.split_links(network, val=0, test=test, seed=seed, connected=connected, negatives=negatives, hops=hops)
    files.say(f"Testing on {len(split.test.pos):,} hidden links and as many {negatives} non-links.")
    rows = [{"method": model.name, **slr.evaluate(model.fit(split.train), split)} for model in models]
    files.write_table(pd.DataFrame(rows).round(4), output)


@app.command()
def benchmark(
    graphs: Annotated[list[str], typer.Argument(help="Edge lists or data sets. `all` is the paper's fourteen.")],
    methods: Annotated[
        str, typer.Option(help="Separated by commas, or `all`. Settings follow colons: seal:hops=1.")
    ] = "slr,seal,resource-allocation",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for runs.csv, summary.md and plots. Runs resume.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="How many splits.")] = 3,
    test: Annotated[float, typer.Option(help="The share of links to hide.")] = 0.2,
    negatives: Negatives = "uniform",
    pairs: Annotated[int, typer.Option(help="Time inference on this many pairs; 0 skips that.")] = 100_000,
    device: Device = "cpu",
    threads: Annotated[int | None, typer.Option(help="For each run.")] = None,
    time_limit: Annotated[float, typer.Option(help="Seconds for each run.")] = 3600,
    memory_limit: Annotated[float | None, typer.Option(help="GB for each run. By default, what is free.")] = None,
    jobs: Annotated[int, typer.Option(help="Runs at a time. More than one disturbs the times.")] = 1,
    source: Source = None,
    target: Target = None,
    header: Header = None,
    sep: Sep = None,
) -> None:
    """Compare methods on the same splits: accuracy, time and memory, each run in its own process."""
    from dgl_slr.cli import files
    from dgl_slr.cli.benchmark import write_summary
    from dgl_slr.comparison.tables import markdown
    from dgl_slr.predictors import METHODS

    layout = files.Layout(source, target, header, sep)
    networks = {
        name: files.read_network(name, layout) for name in (slr.datasets.NAMES if graphs == ["all"] else graphs)
    }
    if output is not None:
        output.mkdir(parents=True, exist_ok=True)
    runs = slr.compare(
        METHODS if methods == "all" else methods, dict(zip(short_names(networks), networks.values(), strict=True)),
        seeds=seeds, test=test, negatives=negatives, pairs=pairs, curve=output is not None, device=device,
        threads=threads, time_limit=time_limit, memory_limit=memory_limit, jobs=jobs,
        output=output and output / "runs.csv",
    )  # fmt: skip
    files.say(markdown(slr.summarize(runs)))
    if output is None:
        files.write_table(runs, None)
    else:
        write_summary(runs, output)
        files.say(f"Wrote the runs, the summary and the plots to {output}.")


@app.command()
def info(
    path: Annotated[str | None, typer.Argument(help="A saved model, an edge list or a data set.")] = None,
    source: Source = None,
    target: Target = None,
    header: Header = None,
    sep: Sep = None,
) -> None:
    """Show versions, devices, methods and data sets, or describe a model or a graph."""
    from dgl_slr.cli import describe, files

    facts = describe.file(path, files.Layout(source, target, header, sep)) if path else describe.installation()
    for name, value in facts.items():
        typer.echo(f"{name + ':':12} {value}")


def _show_warning(message: Any, *details: Any, **more: Any) -> None:
    typer.echo(f"Note: {message}", err=True)


def main(args: list[str] | None = None) -> None:
    """Run a command. A user's mistake is one line on standard error and exit status 2."""
    args = sys.argv[1:] if args is None else args
    with warnings.catch_warnings():
        warnings.simplefilter("always", slr.Notice)
        warnings.showwarning = _show_warning
        try:
            status = app(args or ["--help"], prog_name="dgl-slr", standalone_mode=False)
        except BrokenPipeError:
            # The reader has left, as `head` does. This keeps Python from failing again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status = 0
        except (slr.InputError, OSError, ImportError, MemoryError, typer.TyperException) as error:
            message = error.format_message() if isinstance(error, typer.TyperException) else str(error)
            typer.echo(f"Error: {' '.join(message.splitlines()) or type(error).__name__}", err=True)
            status = 2
    sys.exit(status or 0)
