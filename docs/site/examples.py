"""Runs the examples in the manual. As a program, it writes their outputs and pictures into the manual again.

    python -m docs.site.examples [PAGE...]

A page's examples run in order, in one folder that starts with the file edges.csv.

- A `python` block is run. If a `text` block follows at once, that is what it prints.
- In a `console` block, each line that starts with `$ dgl-slr` is run, and the lines below it are its output.
- Other blocks, such as `sh` and `py`, are only shown.
- A picture in docs/images is the file of that name that an example writes.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import torch

from dgl_slr.cli.main import main as run_command

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

_EXAMPLE = re.compile(
    r"^```python\n(?P<code>.*?)^```\n(?:\n```text\n(?P<printed>.*?)^```\n)?|^```console\n(?P<session>.*?)^```\n",
    re.DOTALL | re.MULTILINE,
)
_COMMAND = re.compile(r"^\$ (?P<command>.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.MULTILINE)


class Output(NamedTuple):
    """What a page shows from the position `start` on, and what its example really wrote."""

    start: int
    shown: str
    real: str


def has_examples(page: Path) -> bool:
    return _EXAMPLE.search(page.read_text(encoding="utf-8")) is not None


def run_page(page: Path) -> list[Output]:
    """Run a page's examples in the current folder, and return each output that the page shows."""
    text = page.read_text(encoding="utf-8")
    characters = nx.to_pandas_edgelist(nx.les_miserables_graph())
    characters[["source", "target"]].to_csv("edges.csv", index=False)
    torch.manual_seed(0)

    names: dict[str, Any] = {"__name__": "__main__"}
    outputs = []
    for example in _EXAMPLE.finditer(text):
        if example["session"] is not None:
            for step in _COMMAND.finditer(text, *example.span("session")):
                outputs.append(Output(step.start("output"), step["output"], _output_of_command(step["command"])))
            continue
        printed = _output_of_code(example["code"], names)
        if example["printed"] is not None:
            outputs.append(Output(example.start("printed"), example["printed"], printed))
    return outputs


def _output_of_code(code: str, names: dict[str, Any]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as stream:
        exec(code, names)
    return _as_shown(stream.getvalue())


def _output_of_command(command: str) -> str:
    """What a terminal would show: standard output and standard error together."""
    program, *arguments = shlex.split(command)
    if program != "dgl-slr":
        raise ValueError(f"only dgl-slr can be run, got {command!r}")

    written = io.BytesIO()
    terminal = io.TextIOWrapper(written, encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(terminal), contextlib.redirect_stderr(terminal):
        try:
            run_command(arguments)
        except SystemExit as end:
            if end.code:
                raise RuntimeError(f"{command} failed: {written.getvalue().decode()}") from None
    return _as_shown(written.getvalue().decode())


def _as_shown(text: str) -> str:
    """The lines that stay on a screen, without trailing spaces. A progress bar is overwritten after a return."""
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
    return "".join(line.rpartition("\r")[2].rstrip() + "\n" for line in lines)


def refresh(page: Path) -> None:
    """Replace a page's outputs and pictures with those that its examples give now."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            outputs = run_page(page)
        finally:
            os.chdir(ROOT)
        text = page.read_text(encoding="utf-8")
        for name in re.findall(r"images/([\w-]+\.png)", text):
            if Path(folder, name).exists():
                shutil.copyfile(Path(folder, name), ROOT / "docs" / "images" / name)

    # From the last to the first, so that the earlier positions stay true.
    for output in reversed(outputs):
        text = text[: output.start] + output.real + text[output.start + len(output.shown) :]
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        if has_examples(page):
            print(page.relative_to(ROOT), flush=True)
            refresh(page)
