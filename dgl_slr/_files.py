"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dgl_slr._errors import InputError

PathLike = str | os.PathLike[str]


def user_path(path: PathLike) -> Path:
    """Expand `~`. Unlike `Path.expanduser`, this accepts a file that is merely called `~edges.csv`."""
    return Path(os.path.expanduser(path))


def short_names(paths: Iterable[PathLike]) -> list[str]:
    """The files' names without their folders, unless two would then be alike."""
    whole = [str(path) for path in paths]
    short = [Path(path).name for path in whole]
    return short if len(set(short)) == len(set(whole)) else whole


def check_destination(path: PathLike) -> Path:
    """Return the file that `path` leads to, or raise if it plainly cannot be written."""
    target = user_path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {target.parent} does not exist")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {path}: the folder {target.parent} is read-only")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that replaces `path` in one step once it is written, so that a failure leaves the old one as it was."""
    target = check_destination(path)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with open(partial, "xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: PathLike, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
