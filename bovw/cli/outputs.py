"""Finding out before the work, not after it, that its result may not or cannot be saved."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from bovw.support.archive import kind_of
from bovw.support.errors import InputError
from bovw.support.files import check_replaceable
lazy from bovw.detection.base import FORMAT as DETECTOR

#: How FFLD's text starts: components, filters and a bias, then a root's rows, columns and features.
_PART_MODEL = re.compile(rb"\W*\d+\s+\d+\s+\S+\s+\d+\s+\d+\s+(32|48)\s")


def check_output(
    file: Path, option: str, inputs: Iterable[object] = (), kind: str | None = None
) -> None:
    """Refuse a file that cannot be written, is one of `inputs` under any name, or would be lost.

    An output with a `kind`, such as "bovw index", replaces only a file of that kind. One without,
    such as a table or a drawing, replaces no file that has a kind. Inputs that are no paths, such
    as an option that was not given, are passed over.
    """
    if os.path.isfile(file) and any(_is_same(file, source) for source in inputs):
        raise InputError(f"{file} is one of the inputs; give {option} another name.")
    try:
        check_replaceable(file)
        if file.exists() and file.stat().st_size > 0:
            _check_kind(file, option, kind)
        file.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=file.resolve().parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}; change {option}.") from None


def _check_kind(file: Path, option: str, kind: str | None) -> None:
    with file.open("rb") as contents:
        is_part_model = _PART_MODEL.match(contents.read(256))
    found = DETECTOR if is_part_model else kind_of(file)
    if found == kind:
        return
    advice = f"give {option} another name, or delete it"
    if kind and not found:
        raise InputError(f"{file} exists and is no {kind.removeprefix('bovw ')}; {advice}.")
    raise InputError(f"{file} holds a {found}, which would be lost; {advice}.")


def _is_same(file: Path, source: object) -> bool:
    with suppress(OSError):
        return isinstance(source, str | os.PathLike) and os.path.samefile(file, source)
    return False


def check_png(output: Path, inputs: Iterable[object]) -> None:
    """Check the -o of a command that draws."""
    if output.suffix.lower() != ".png":
        raise InputError(f"The drawing is a PNG; end the name {output} with .png.")
    check_output(output, "-o", inputs)


class Inputs:
    """The files that a command reads, which none of its outputs may replace."""

    def __init__(self, paths: Iterable[Path]) -> None:
        # By inode, so that thousands of drawings are not each compared with thousands of pictures.
        self._by_inode: dict[int, list[Path]] = {}
        for path in paths:
            with suppress(OSError, ValueError):
                self._by_inode.setdefault(path.stat().st_ino, []).append(path)

    def check(self, outputs: Iterable[Path], option: str, kind: str | None = None) -> None:
        """Refuse any of these outputs that `check_output` would refuse."""
        for path in outputs:
            suspects = []
            if os.path.isfile(path):
                suspects = self._by_inode.get(path.stat().st_ino, [])
            check_output(path, option, suspects, kind)


def drawing_paths(folder: Path, pictures: Sequence[Path]) -> dict[Path, Path]:
    """Where -i draws each picture. Its whole name is kept, so that a.png and a.jpg stay apart."""
    if folder.resolve() in {picture.resolve().parent for picture in pictures}:
        raise InputError(f"{folder} holds the pictures themselves; give -i another folder.")
    wholes = [os.path.abspath(picture) for picture in pictures]
    root = os.path.commonpath([os.path.dirname(whole) for whole in wholes])
    places = {}
    for picture, whole in zip(pictures, wholes, strict=True):
        ending = "" if picture.suffix.lower() in (".jpg", ".jpeg", ".png") else ".jpg"
        places[picture] = folder / (os.path.relpath(whole, root) + ending)
    return places
