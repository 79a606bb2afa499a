"""The list of commands, and what happens around each: notices, errors, signals and the exit status."""

import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import typer

import dgl_slr as slr
from dgl_slr._errors import one_of
from dgl_slr.cli import (
    benchmark,
    classify,
    console,
    demo,
    doubtful,
    evaluate,
    explain,
    fit,
    info,
    predict,
    recommend,
    update,
)

_MISTAKE_STATUS = 2
_SIGNAL_STATUS = 128  # Shells report a process that signal N ended with the status 128 + N.
_TORCHRUN_COMMANDS = ("fit", "predict", "recommend")

app = typer.Typer(
    help="Predict a graph's missing links. Tables go to standard output as CSV, messages to standard error.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.command()(recommend.recommend)
app.command()(fit.fit)
app.command()(update.update)
app.command()(predict.predict)
app.command()(classify.classify)
app.command(context_settings={"ignore_unknown_options": True})(explain.explain)  # An id may be negative.
app.command()(doubtful.doubtful)
app.command()(evaluate.evaluate)
app.command()(benchmark.benchmark)
app.command()(info.info)


def main(args: list[str] | None = None) -> None:
    """Run a command and exit. A user's mistake is one line on standard error and exit status 2.

    Parameters
    ----------
    args : list of str, optional
        The command and its arguments. By default, those of this process.
    """
    if args is None:
        args = sys.argv[1:]
    with console.sturdy_streams(), _notices_as_lines(), _termination_as_exit():
        try:
            with _ranks_for(args):
                status = app(args or ["--help"], prog_name="dgl-slr", standalone_mode=False)
            sys.stdout.flush()
        except (slr.InputError, OSError, ImportError, MemoryError, typer.TyperException) as error:
            print(f"Error: {_one_line(error)}", file=sys.stderr, flush=True)
            status = _MISTAKE_STATUS
    sys.exit(status or 0)


def _one_line(error: Exception) -> str:
    if isinstance(error, typer.TyperException):
        message = error.format_message()
    elif isinstance(error, OSError) and error.filename is not None:
        message = f"{error.filename}: {error.strerror}"
    else:
        message = str(error)
    return " ".join(message.splitlines()) or type(error).__name__


@contextmanager
def _notices_as_lines() -> Iterator[None]:
    """Show each warning as one plain line, without its place in the code."""

    def show(message: Any, *details: Any, **more: Any) -> None:
        if os.environ.get("RANK", "0") == "0":
            print(f"Note: {message}", file=sys.stderr, flush=True)

    with warnings.catch_warnings():
        warnings.simplefilter("always", slr.Notice)
        warnings.showwarning = show
        yield


@contextmanager
def _termination_as_exit() -> Iterator[None]:
    """Let SIGTERM end the command by an exception, so that an unfinished output file is removed."""
    usual_handler = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(_SIGNAL_STATUS + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual_handler)


def _ranks_for(args: list[str]) -> AbstractContextManager[Any]:
    """Under torchrun, the context in which the processes share the command's work."""
    if int(os.environ.get("WORLD_SIZE", 1)) < 2 or "RANK" not in os.environ:
        return nullcontext()
    one_of("the command under torchrun", args[0] if args else "", _TORCHRUN_COMMANDS)
    if "-" in args:
        raise slr.InputError("under torchrun every process reads the input, so it cannot be standard input")
    return slr.across_ranks()
