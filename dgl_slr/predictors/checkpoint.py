"""The progress of one fit, kept in a folder so that it can go on after an interruption.

The files stay until the model is saved. Each ends with a checksum of the rest, so that a damaged one is never used.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch

import dgl_slr
from dgl_slr import _ranks as ranks
from dgl_slr._errors import InputError
from dgl_slr._files import PathLike, replacing, user_path, write_whole
from dgl_slr.predictors import storage
from dgl_slr.predictors.inputs import Data

_SUFFIX = ".slr-checkpoint"
_FINISHED = "finished"  # The name of the empty file that marks a fit as complete, though not yet saved.
_FINGERPRINT_CHARACTERS = 16
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_READ_BYTES = 2**20


def fingerprint(settings: dict[str, Any], data: Data, validation_links: np.ndarray) -> str:
    """A short text that is equal for two fits that would give the same model."""
    facts = [sorted(settings.items()), data.links.num_nodes, ranks.count(), dgl_slr.__version__]
    arrays = data.arrays() | {"val": validation_links, "facts": storage.json_as_array(facts)}
    return storage.checksum(arrays)[:_FINGERPRINT_CHARACTERS]


class Checkpoint:
    """Keeps named lists and dicts of tensors for one fit.

    Parameters
    ----------
    folder : path, optional
        Where the files go. It is made if need be. Without a folder, nothing is kept.
    job : str, default ""
        The fit's `fingerprint`. Files carry it in their names, so a fit reads and removes only its own.

    Examples
    --------
    >>> checkpoint = Checkpoint("progress", job="0123")
    >>> checkpoint.save("training", lambda: {"step": 7})
    >>> checkpoint.load("training", torch.device("cpu"))
    {'step': 7}
    """

    def __init__(self, folder: PathLike | None = None, job: str = "") -> None:
        self._folder = None if folder is None else user_path(folder).absolute()
        self._job = job
        if self._folder is None:
            return
        if self._folder.exists() and not self._folder.is_dir():
            raise InputError(f"checkpoint must be a folder, but {folder} is a file")
        self._folder.mkdir(parents=True, exist_ok=True)
        other_jobs = {path.name.partition("-")[0] for path in self._folder.glob(f"*{_SUFFIX}")} - {job}
        if not all(_file_of(self._folder, other, _FINISHED).exists() for other in other_jobs):
            raise InputError(
                f"{folder} holds an unfinished fit with another graph, other settings or another number of "
                "processes; repeat that one, or choose another folder"
            )

    def load(self, name: str, device: torch.device) -> Any:
        """What was saved under `name`, with its tensors on `device`, or None. A damaged file is an error."""
        if self._folder is None:
            return None
        path = _file_of(self._folder, self._job, name)
        if not path.exists():
            return None
        with open(path, "rb") as file:
            checksum = _new_checksum(path)
            content_bytes = path.stat().st_size - _CHECKSUM_BYTES
            for start in range(0, content_bytes, _READ_BYTES):
                checksum.update(file.read(min(_READ_BYTES, content_bytes - start)))
            if checksum.digest() != file.read():
                raise InputError(f"{path} is damaged; delete it, and that part of the fit is done again")
            file.seek(0)
            return torch.load(file, map_location=device, weights_only=True)

    def save(self, name: str, content: Callable[[], Any]) -> None:
        """Keep what `content` returns under `name`. It is called only if there is a folder."""
        if self._folder is None:
            return
        path = _file_of(self._folder, self._job, name)
        with replacing(path) as file:
            writer = _SummingWriter(file, _new_checksum(path))
            try:
                torch.save(content(), writer)  # type: ignore[arg-type]
            except RuntimeError as error:
                # torch hides a failed write, such as that to a full disk, behind an error of its own.
                if isinstance(error.__context__, OSError):
                    raise error.__context__ from None
                raise
            # torch 2.3 can read an archive that other bytes follow, but not one that they precede.
            file.write(writer.checksum.digest())

    def mark_finished(self) -> None:
        """Let other fits use the folder. This one's files stay, in case its model never gets saved."""
        if self._folder is not None:
            write_whole(_file_of(self._folder, self._job, _FINISHED), b"")
            ranks.wait_for_all()  # Past this point no rank needs the files, so any may remove them.

    def remove(self) -> None:
        """Delete this fit's files, and no others."""
        if self._folder is not None:
            for path in self._folder.glob(_file_of(self._folder, self._job, "*").name):
                path.unlink(missing_ok=True)


class _SummingWriter:
    """Passes bytes on to a file and adds them to a checksum, so that a large checkpoint is never held twice."""

    def __init__(self, file: BinaryIO, checksum: Any) -> None:
        self._file = file
        self.checksum = checksum

    def write(self, content: bytes) -> int:
        self.checksum.update(content)
        return self._file.write(content)

    def flush(self) -> None:
        self._file.flush()


def _file_of(folder: Path, job: str, name: str) -> Path:
    return folder / f"{job}-{name}{_SUFFIX}"


def _new_checksum(path: Path) -> Any:
    """The checksum covers the file's name too, so that one part cannot pass for another."""
    return hashlib.sha256(path.name.encode())
