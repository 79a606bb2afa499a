"""Sphinx's configuration. `make docs` builds the README, the pages in docs/ and the API reference into one site."""

import importlib.util
import re
import shutil
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import latex2mathml.converter
from docutils import nodes

import dgl_slr

# The transforms need DGL's base class to be imported. Sphinx's own mock of it would hide their signatures.
if importlib.util.find_spec("dgl") is None:
    stand_in = ModuleType("dgl")
    stand_in.transforms = SimpleNamespace(BaseTransform=object)
    sys.modules["dgl"] = stand_in

project = "dgl_slr"
release = dgl_slr.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]

# The source folder is the repository's root, so that every link is the same in the site and in the repository.
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs", "docs/**"]
exclude_patterns = ["docs/site/**"]
templates_path = [str(Path(__file__).parent / "templates")]
myst_heading_anchors = 3
smartquotes = False  # Quoted values are meant to be copied.

default_role = "code"  # Docstrings write code in single backticks.
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings give the types, with their shapes.
# Some file systems would take this class and the function `audit` for one name.
autosummary_filename_map = {"dgl_slr.theory.Audit": "dgl_slr.theory.Audit-class"}
numpydoc_show_class_members = False
numpydoc_class_members_toctree = False
toc_object_entries_show_parents = "hide"

html_math_renderer = "mathml"  # Sphinx's default loads a script from the network.
html_theme = "furo"
html_title = f"dgl_slr {release}"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False

NAVIGATION = {
    "Guides": [
        "install",
        "guides/links",
        "guides/relations",
        "guides/recommending",
        "guides/dgl",
        "guides/comparing",
    ],
    "Reference": [
        "reference/commands",
        "reference/input",
        "reference/kinds",
        "reference/features",
        "reference/relations",
        "reference/predictions",
        "reference/explanations",
        "reference/scaling",
        "reference/evaluation",
        "reference/methods",
        "reference/baselines",
        "reference/dgl",
        "reference/encodings",
        "reference/limits",
        "api",
    ],
    "Measurements": ["accuracy", "speed"],
    "Background": ["model", "pretraining", "relation-model", "slrgnn", "leaks", "theory"],
    "The project": ["architecture", "../CHANGELOG"],
}


def add_navigation(app, name, source):
    """Give the README the hidden tables of contents that make the sidebar. In its file they would show as code."""
    if name != root_doc:
        return
    for caption, pages in NAVIGATION.items():
        entries = "\n".join(f"docs/{page}" for page in pages)
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"


def unlink_folders(app, name, source):
    """The site can offer a linked file for download, but not a folder. Keep only the text of such a link."""
    page_folder = Path(app.srcdir, name).parent

    def replace(link):
        return link["text"] if (page_folder / link["target"]).is_dir() else link[0]

    source[0] = re.sub(r"\[(?P<text>[^]]*)\]\((?P<target>[^)]+)\)", replace, source[0])


def write_mathml(writer, formula):
    """Write a formula as MathML, which browsers show by themselves."""
    display = "block" if isinstance(formula, nodes.math_block) else "inline"
    writer.body.append(latex2mathml.converter.convert(formula.astext(), display=display))
    raise nodes.SkipNode


def add_index_page(app, error):
    """Browsers and web servers look for index.html."""
    if error is None:
        shutil.copyfile(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("source-read", add_navigation)
    app.connect("source-read", unlink_folders)
    app.connect("build-finished", add_index_page)
