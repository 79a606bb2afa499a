"""The fourteen graphs of the SLRGNN paper, collected by Zhang and Chen (2018) and Cai et al. (2021)."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
import pooch
import scipy.io
import scipy.sparse as sp

from dgl_slr._errors import InputError, one_of
from dgl_slr._files import PathLike, user_path
from dgl_slr.datasets.folder import data_folder, find_file
from dgl_slr.graph.keys import first_edges
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.io.convert import as_network, read_graph
from dgl_slr.io.edges import Options
from dgl_slr.io.formats.common import call_scipy_reader

# The files at one fixed commit of the LGLP repository, and their checksums.
BASE_URL = "https://raw.githubusercontent.com/LeiCaiwsu/LGLP/dd99d26ea1ad0ab9571d55086b4399cb91915388/LGLP/Python/data/"
SHA256 = {
    "BUP": "1af9cc0aa0435b428c7c3741db9d0b93c0bf3c3a4c35f53acd68cdb3fcf0f31a",
    "Celegans": "450bb6f3ca833a65f53ee59103945ef87da70de2c6d262b1a760b9eefce287d6",
    "USAir": "6b48a37e2bb398234e5383787c30dca087de704366a2b7b05d64cc2f53210e0b",
    "SMG": "5d57f65204415e3e6ebb174fd60ba960dc1cd0012cd8a34336c03228e8d058f0",
    "EML": "fc7268516772925a7c4b1ded3bcbbfb4ea76771d5b2e53713a1c3d17727f93d7",
    "NSC": "c69258a674e13115e34ec11343c92f352bcec635baf3fe40f0adf6e8a5037019",
    "YST": "f8cc10d33a89c179c33e7f4e6d891a5f5d7bcec678cf299f06b5595eeac92d2b",
    "Power": "87d7b9d5449b6a18fad4fdd662efd33be84c805ea66692f9e2e0791569c5a478",
    "KHN": "42b87520e383b79843a794f0d1b7f1da2ab184d0ccee2b4c9b2ea278892ae69b",
    "ADV": "a5eb8821ebad6cb02b6f9249a7d57ec6f40ffc5a9bcbd7504ff01c1cdbbeeaef",
    "LDG": "7b584c4cd0238bcc3a384f6c640323c26d81256be535b5a630a6ef507f39c04e",
    "HPD": "e124f285b5c3fb03571863d53b8a10417138bf7faf8d2500f006b91a791779c1",
    "GRQ": "5ab628000deba3f8960879f4bbcaeb1ca7dd852824c51bfab02b7fbeb6837c8e",
    "ZWL": "e9102b20c8571b6ac0bb2744ebfad07eb3376445cf5ff55b0bfe80f5c716308b",
}
NAMES = tuple(SHA256)
_NAME_BY_LOWER_CASE = {name.lower(): name for name in NAMES}


def load(name: str, *, folder: PathLike | None = None) -> Network:
    """Load one of the fourteen link-prediction graphs.

    Parameters
    ----------
    name : str
        One of `NAMES`, in any letter case.
    folder : str or path, optional
        A local folder that holds the .mat files, directly or under `graphs/`. The default is the environment variable
        `DGL_SLR_DATA`. Without either, the file is downloaded once into the user's cache folder, or into
        `DGL_SLR_CACHE` if that is set. Its checksum is verified in every case.

    Returns
    -------
    Network
        An undirected graph whose ids are the numbers from 0.

    Raises
    ------
    InputError
        If the name is unknown, or the local folder lacks the published file.
    OSError
        If the download fails.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> slr.datasets.NAMES[:3]
    ('BUP', 'Celegans', 'USAir')
    >>> slr.datasets.load("USAir")  # doctest: +SKIP
    Network(332 nodes and 2,126 undirected links)
    """
    name = _NAME_BY_LOWER_CASE.get(str(name).lower(), name)
    one_of("the data set", name, NAMES)
    # The source's NSC.mat is USAir with padding. The paper's NSC is NS.mat without its isolated nodes.
    file_name = "NS.mat" if name == "NSC" else f"{name}.mat"
    local_folder = data_folder(folder)
    checksum = SHA256[name]
    path = _download(file_name, checksum) if local_folder is None else _local_file(local_folder, file_name, checksum)

    matrix = sp.coo_array(call_scipy_reader(scipy.io.loadmat, path)["net"])
    num_nodes = matrix.shape[0]
    # The links are put in one order, whatever the file's: each with its lower node first, and then sorted.
    edges = np.sort(np.stack([matrix.row, matrix.col], axis=1), axis=1)
    ends = np.unique(edges[first_edges(edges, num_nodes)], axis=0)
    if name == "NSC":
        linked_nodes, ends = np.unique(ends, return_inverse=True)
        num_nodes = len(linked_nodes)
    return Network(Links(num_nodes, ends))


def find(name: PathLike, **options: Any) -> Network:
    """Read a graph file, or load the data set of that name if there is no such file.

    Parameters
    ----------
    name : str or path
        A file, "-" for standard input, or one of `NAMES` in any letter case.
    **options
        Options of `read_graph`. For a data set, those that describe a file, such as `sep`, have no effect.

    Returns
    -------
    Network

    Raises
    ------
    InputError
        If there is neither a file nor a data set of that name.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> with open("follows.csv", "w") as file:
    ...     print("source,target", "ann,bob", "bob,cy", sep="\\n", file=file)
    >>> slr.datasets.find("follows.csv", directed=True)
    Network(3 nodes and 2 directed links)
    """
    if user_path(name).exists() or name == "-":
        return read_graph(name, **options)
    if str(name).lower() in _NAME_BY_LOWER_CASE:
        graph_options = {option: value for option, value in options.items() if option in Options._fields}
        return as_network(load(str(name)), **graph_options)

    message = f"{name}: there is no such file"
    if not Path(name).suffix:
        message += f", and no data set of that name ({', '.join(NAMES)})"
    raise InputError(message)


def _local_file(folder: Path, file_name: str, checksum: str) -> Path:
    """Find a data set's file in a local folder, and verify it."""
    path = find_file(folder, file_name, subfolder="graphs")
    if path is None:
        raise InputError(f"{file_name} is not in {folder} or in its folder graphs; get it from {BASE_URL}{file_name}")
    if pooch.file_hash(str(path)) != checksum:
        raise InputError(f"{path} is not the published file: its checksum differs")
    return path


def _download(file_name: str, checksum: str) -> Path:
    """Download a data set's file into the cache, unless it is there, and verify it."""
    cache = os.environ.get("DGL_SLR_CACHE") or pooch.os_cache("dgl_slr")
    url = BASE_URL + file_name
    try:
        return Path(pooch.retrieve(url, known_hash=f"sha256:{checksum}", fname=file_name, path=cache))
    except ValueError:  # This is how pooch reports a wrong checksum.
        raise OSError(f"the download of {url} has the wrong checksum, and was discarded") from None
    except OSError as error:
        raise OSError(
            f"could not download {url} to {cache} ({type(error).__name__}). "
            "To work offline, put the file in a folder and name that in DGL_SLR_DATA"
        ) from error
