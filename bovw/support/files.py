"""Writing files so that a reader sees the old contents or the new, never a part."""

import errno
import os
import shutil
import stat
import uuid
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

lazy from filelock import FileLock

#: A file is written under a temporary name with this ending, and then renamed.
_DRAFT_SUFFIX = ".part"


def check_replaceable(path: Path) -> None:
    """Raise OSError unless `path` is absent or a writable file.

    `atomic_write` renames a new file over `path`, which would replace even a read-only file.
    """
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return
    if stat.S_ISDIR(mode):
        raise IsADirectoryError(errno.EISDIR, "it is a folder", str(path))
    if not stat.S_ISREG(mode):
        raise OSError(errno.EINVAL, "it is a device or a pipe", str(path))
    if not (mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only", str(path))


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only if the block succeeds.

    If `path` is a symbolic link, the file that it points to is replaced. The new file has the old
    one's permissions.
    """
    check_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}{_DRAFT_SUFFIX}")
    with writing_to(path):
        try:
            with draft.open("wb") as file:
                # Before any writing, so that a private file's contents are never open to others.
                _copy_permissions(target, draft)
                yield file
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    # There may be no old file, some disks have no permissions, and only root may change an owner.
    with suppress(OSError):
        shutil.copymode(old, new)
        if hasattr(os, "chown"):
            shutil.chown(new, group=old.stat().st_gid)
            shutil.chown(new, user=old.stat().st_uid)


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Replace `path` with `text`. A file name's undecodable bytes are written as escapes."""
    with atomic_write(path) as file:
        file.write(text.encode(encoding, "backslashreplace"))


def write_all_or_none(texts: Mapping[Path, str]) -> None:
    """Create a new file for each text. If one fails, those before it are removed again."""
    with ExitStack() as undo:
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with writing_to(path), path.open("xb") as file:
                undo.callback(path.unlink)
                file.write(text.encode("utf-8", "backslashreplace"))
        undo.pop_all()  # every file was written, so cancel the removals


def locked(path: Path) -> AbstractContextManager[object]:
    """A lock that keeps other processes from changing `path` while this one updates it."""
    target = path.resolve()  # so that every link to it shares the lock
    return FileLock(target.with_name(f".{target.name}.lock"))


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Put `path` into an OSError from this block that names no file, or only a temporary one."""
    try:
        yield
    except OSError as error:
        # For example, the error for a full disk has no file name.
        if error.filename is not None and not str(error.filename).endswith(_DRAFT_SUFFIX):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
