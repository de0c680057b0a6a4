"""Finding out before the work, not after it, that its result may not or cannot be saved."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from bovw.data.folders import is_picture
from bovw.support.errors import InputError
from bovw.support.files import check_replaceable


def check_output(file: Path, option: str, inputs: Iterable[object] = ()) -> None:
    """Refuse a file that cannot be written, or that is one of `inputs` under any name.

    Inputs that are no paths, such as an option that was not given, are passed over.
    """
    if os.path.isfile(file) and any(_is_same(file, source) for source in inputs):
        raise InputError(f"{file} is one of the inputs; give {option} another name.")
    try:
        check_replaceable(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=file.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}; change {option}.") from None


def _is_same(file: Path, source: object) -> bool:
    with suppress(OSError):
        return isinstance(source, str | os.PathLike) and os.path.samefile(file, source)
    return False


def check_npz(output: Path, inputs: Iterable[object]) -> None:
    """Check the -o of a command that saves arrays."""
    check_output(output, "-o", inputs)
    if output.is_file() and is_picture(output):
        raise InputError(f"{output} is a picture; give -o a name that ends in .npz.")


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

    def check(self, outputs: Iterable[Path], option: str) -> None:
        """`check_output` for each."""
        for path in outputs:
            suspects = self._by_inode.get(path.stat().st_ino, []) if os.path.isfile(path) else []
            check_output(path, option, suspects)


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
