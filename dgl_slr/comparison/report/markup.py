"""The parts of an HTML page that needs no other file and no network. Every text that comes in is escaped."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from dgl_slr import __version__

if TYPE_CHECKING:
    from dgl_slr.plot.canvas import Picture

Figure = tuple["Picture", str]  # A picture and its caption.

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 72rem; margin: 2rem auto; }
main { padding: 0 1rem; overflow-wrap: anywhere }
.wide { overflow-x: auto; margin-bottom: 1.5rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #ddd; text-align: left }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(20rem, 100%), 1fr)); gap: 1rem }
.figures.large { display: flex; flex-wrap: wrap; gap: 2rem } .large figcaption { width: 0; min-width: 100% }
.glossaries { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(30rem, 100%), 1fr)) }
.glossaries { gap: 0 2rem; margin-bottom: 1.5rem } .glossaries p { margin: .2rem 0 }
figure { margin: 0 } img { max-width: 100% } figcaption, footer, .glossaries { color: #555; font-size: .9rem }
"""


def page(title: str, summary: str, parts: Iterable[str]) -> str:
    """A whole page. `parts` are HTML, made by the other functions here."""
    return (
        '<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">\n'
        f"<title>{escape(title)}</title><style>{_STYLE}</style>"
        f"<main>{heading(title, level=1)}{paragraph(summary)}\n"
        f"{''.join(parts)}"
        f"<footer><p>Made by dgl_slr {__version__}.</p></footer></main></html>\n"
    )


def heading(text: str, *, level: int) -> str:
    """A heading. Level 1 is the page's title."""
    return f"<h{level}>{escape(text)}</h{level}>"


def paragraph(text: str, *, bold: bool = False) -> str:
    """A paragraph of plain text."""
    if bold:
        return f"<p><b>{escape(text)}</b></p>"
    return f"<p>{escape(text)}</p>"


def table(rows: pd.DataFrame) -> str:
    """A table with three decimals, which scrolls sideways on a narrow screen."""
    markup = rows.to_html(index=False, border=0, escape=True, na_rep="", float_format="{:.3f}".format)
    return f'<div class="wide">{markup}</div>\n'


def glossaries(lists: Iterable[Mapping[str, str]]) -> str:
    """Lists of terms with their meanings, side by side."""
    columns = []
    for meanings in filter(None, lists):
        entries = [f"<p><b>{escape(term)}</b>: {escape(meaning)}</p>" for term, meaning in meanings.items()]
        columns.append(f"<div>{''.join(entries)}</div>")
    return f'<div class="glossaries">{"".join(columns)}</div>\n'


def figures(captioned_pictures: Iterable[Figure], *, wide: bool = False) -> str:
    """A grid of pictures, each stored in the page itself and followed by its caption. `wide` keeps their own size."""
    parts = []
    for picture, caption in captioned_pictures:
        image = base64.b64encode(picture.render("svg")).decode()
        text = escape(caption)
        parts.append(
            f'<figure><img alt="{text}" src="data:image/svg+xml;base64,{image}">'
            f"<figcaption>{text}</figcaption></figure>\n"
        )
    style = "figures large" if wide else "figures"
    return f'<div class="{style}">{"".join(parts)}</div>\n'
