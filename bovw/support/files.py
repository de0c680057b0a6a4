"""Writing files so that a reader sees the old contents or the new, never a part."""

import errno
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

lazy from filelock import FileLock

_DRAFT_SUFFIX = ".part"


def check_replaceable(path: Path) -> None:
    """Raise OSError for a folder or a read-only file, which a rename would replace all the same."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder", str(path))
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only", str(path))


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only if the block succeeds."""
    check_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{_DRAFT_SUFFIX}")
    with writing_to(path):
        try:
            with draft.open("wb") as file:
                yield file
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Replace `path` with `text`. A file name's undecodable bytes are written as escapes."""
    with atomic_write(path) as file:
        file.write(text.encode(encoding, "backslashreplace"))


def locked(path: Path) -> AbstractContextManager[object]:
    """Keep other processes from changing `path` between this one's reading and replacing it."""
    return FileLock(path.with_name(f".{path.name}.lock"))


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Name `path` in an OSError that names no file, as a full disk's does, or only a draft."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and not str(error.filename).endswith(_DRAFT_SUFFIX):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
