"""Checking a command's output files before the work starts, so that no long run ends unsaved.

A file's kind is the name of its format, such as "bovw index". Models, indexes, checkpoints and
saved vectors have a kind. Tables and drawings have none.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from bovw.support.archive import kind_of
from bovw.support.errors import InputError
from bovw.support.files import check_replaceable
lazy from bovw.detection.base import FORMAT as DETECTOR_FORMAT

#: A part model's text file does not name its format (detection/parts/ffld_file.py), so it is known
#: by its first six numbers. The sixth is the number of HOG features in a cell: 32 or 48.
_PART_MODEL = re.compile(rb"\W*\d+\s+\d+\s+\S+\s+\d+\s+\d+\s+(32|48)\s")


def check_output(
    file: Path, option: str, inputs: Iterable[object] = (), kind: str | None = None
) -> None:
    """Refuse a file that cannot be written, is one of `inputs` under any name, or would be lost.

    An existing file may be replaced only if it has the same `kind` as the output. So an index may
    replace an index, but a table may not replace a model. `option` is the option that an error
    tells the user to change. Any of `inputs` that is not a path, such as None, is ignored.
    """
    if os.path.isfile(file) and any(_is_same(file, source) for source in inputs):
        raise InputError(f"{file} is one of the inputs; give {option} another name.")
    try:
        check_replaceable(file)
        if file.exists() and file.stat().st_size > 0:
            _check_kind(file, option, kind)
        file.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=file.resolve().parent).close()  # raises if the folder is not writable
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}; change {option}.") from None


def _check_kind(file: Path, option: str, kind: str | None) -> None:
    with file.open("rb") as contents:
        is_part_model = _PART_MODEL.match(contents.read(256))
    found = DETECTOR_FORMAT if is_part_model else kind_of(file)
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
        # An inode is the number by which the file system knows a file, under any name. Looking it
        # up saves comparing each of thousands of drawings with thousands of pictures.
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
    """The file in `folder` for each picture's drawing, as the option -i asks.

    Subfolders and extensions are kept, to keep the drawings apart: a.tif is drawn as a.tif.jpg.
    """
    if folder.resolve() in {picture.resolve().parent for picture in pictures}:
        raise InputError(f"{folder} holds the pictures themselves; give -i another folder.")
    full_paths = [os.path.abspath(picture) for picture in pictures]
    common_folder = os.path.commonpath([os.path.dirname(full_path) for full_path in full_paths])
    places = {}
    drawn_at: dict[Path, str] = {}
    for picture, full_path in zip(pictures, full_paths, strict=True):
        ending = "" if picture.suffix.lower() in (".jpg", ".jpeg", ".png") else ".jpg"
        place = folder / (os.path.relpath(full_path, common_folder) + ending)
        if drawn_at.setdefault(place, full_path) != full_path:
            raise InputError(f"{picture} and {drawn_at[place]} would share a drawing; rename one.")
        places[picture] = place
    return places
