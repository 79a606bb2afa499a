import html as markup
import os
import re
import shutil
import subprocess

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import karate, random_triples
from scipy.stats import binomtest

import dgl_slr as slr
from dgl_slr.plot import curves

NAME = "<img src=x onerror=\"document.title='ran'\">$_$"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "r.html"
    slr.write_report(nx.relabel_nodes(karate(), lambda node: f"{NAME}{node}"), path, methods=["slr:steps=5", "katz"])
    return path


def test_the_page_stands_alone_and_names_stay_text(page):
    html = page.read_text(encoding="utf-8")
    assert "<img src=x" not in html
    assert html.count("<td>&lt;img src=x") == 40
    assert re.findall(r' src="(.{5})', html) == ["data:"] * 7
    assert "<td>katz</td>" in html


def words_of(network, folder, method):
    slr.write_report(network, folder / "r.html", methods=[method], test=0.2)
    return markup.unescape(" ".join(re.sub("<[^>]*>", " ", (folder / "r.html").read_text(encoding="utf-8")).split()))


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
def test_it_says_what_was_left_out_and_what_is_merely_reversed(tmp_path):
    """A ring's links come first. Later, 5 of them are answered and 10 new nodes arrive."""
    rows = [(node, (node + 1) % 60) for node in range(60)]
    rows += [(node + 1, node) for node in range(5)] + [(100 + node, node) for node in range(10)]
    log = pd.DataFrame(rows, columns=["source", "target"]).assign(time=range(75))
    text = words_of(slr.as_network(log, directed=True, time=True), tmp_path, "katz")
    assert "Left out of the test: 10 of the 15 later links (67%)" in text
    assert "5 of the 5 hidden links merely reverse a known link, and so do 60 of the first 100 suggestions" in text
    assert text.count("Reverses a known link") == 20
    assert "The best suggestions that do not reverse a known link" in text


def test_it_shows_repeats_and_display_names(tmp_path):
    ends = np.random.default_rng(0).zipf(1.5, (300, 2)) % 12
    log = pd.DataFrame(ends, columns=["user", "film"])
    names = pd.Series({film: f"<Film {film}>" for film in range(12)}).rename_axis("film")
    text = words_of(slr.as_network(log, bipartite=True, repeats=True, names=names), tmp_path, "recent-activity")
    assert "1 1 <Film 1> [1] " in text
    assert f"Seen {(ends == 1).all(axis=1).sum()} times before" in text
    assert "AUC, known pairs" in text
    assert "Asked for 20 suggestions for each node" in text
    assert "<Film" not in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_table_of_relations_starts_with_all_of_them(tmp_path):
    text = words_of(slr.Network(random_triples(20, 100)), tmp_path, "typed-paths:examples=10")
    assert "Hits@10 MRR (all) " in text


def test_the_calibration_of_the_top_is_drawn_by_rank():
    found = np.arange(100) % 5 == 0
    axes = curves.calibration_by_rank(np.linspace(1, 0.01, 100), found).axes[0]
    right, expected = (line.get_ydata() for line in axes.lines)
    assert right == pytest.approx([0.2, 0.2, 0.2])
    assert expected == pytest.approx([0.955, 0.805, 0.355])
    interval = binomtest(2, 10).proportion_ci(method="wilson")
    assert axes.collections[0].get_segments()[0][:, 1] == pytest.approx(interval, abs=1e-4)


def test_a_browser_shows_every_picture(page, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    probe = "<script>onload = () => document.title += [...document.images].map(i => +(i.naturalWidth > 0))</script>"
    (tmp_path / "p.html").write_text(page.read_text(encoding="utf-8") + probe, encoding="utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--dump-dom",
    ]
    flags += [f"--user-data-dir={tmp_path}", *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)]
    shown = subprocess.run(
        [browser, *flags, (tmp_path / "p.html").as_uri()], capture_output=True, text=True, timeout=90
    )
    assert "<title>Link prediction1,1,1,1,1,1,1</title>" in shown.stdout
