"""What lies in a data set's folder, and what the names of its folders say."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bovw.data.annotations import formats
from bovw.data.folders import find_pictures
from bovw.data.split_names import split_kinds

PICTURE_FOLDER = re.compile(r"(jpe?g|png)?images?|imgs?", re.IGNORECASE)
ANNOTATION_FOLDER = re.compile(r"annotations?|ann(ot|o)?s?|labels?|xmls?|jsons?", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    """The pictures in and below a folder, and the format of each file that may describe them."""

    root: Path
    pictures: list[Path]
    files: dict[Path, str]

    def of(self, *wanted: str) -> list[Path]:
        """The files of these formats."""
        return [path for path, format in self.files.items() if format in wanted]

    @property
    def inputs(self) -> list[Path]:
        """The files without text that is neither a picture's labels nor named as a split."""
        stems = {picture.stem for picture in self.pictures}
        loose = [path for path in self.of(formats.TEXT) if path.stem not in stems]
        splits = split_kinds(path.stem for path in loose)
        unrelated = {
            path for path in loose if path.stem not in splits and home_of(path) == path.parent
        }
        return [path for path in self.files if path not in unrelated]


def survey(folder: Path) -> Survey:
    """Look through a folder, and through the `labels` twin of a folder in `images`."""
    files = described_files(folder)
    if twin := labels_twin(folder):
        files |= described_files(twin, ".txt")
    return Survey(folder, list(find_pictures(folder)), files)


def described_files(folder: Path, suffix: str = "", nested: bool = True) -> dict[Path, str]:
    """The format of each file in or below `folder` that has one, and that ends in `suffix`."""
    paths = (path for path in _walk(folder, nested) if path.name.lower().endswith(suffix))
    return {path: format for path in paths if (format := formats.format_of(path))}


def label_files(nested: list[Path], of_pictures: set[Path]) -> dict[Path, str]:
    """The text files in these trees, beside pictures, and in their `labels` twins."""
    flat = {place for f in of_pictures for place in (absolute(f), labels_twin(f)) if place}
    files: dict[Path, str] = {}
    for folder in nested:
        files |= described_files(folder, ".txt")
    for folder in sorted(flat):
        if not any(map(folder.is_relative_to, nested)):
            files |= described_files(folder, ".txt", nested=False)
    return {file: format for file, format in files.items() if format != formats.NAMES}


def file_about(found: Survey) -> Path | None:
    """A file of whatever form that names one of the pictures, or is named after one."""
    names = {name for picture in found.pictures for name in (picture.name, picture.stem)}
    for path in _walk(found.root, nested=True):
        with suppress(OSError), path.open(errors="replace") as file:
            words = re.findall(r"[\w.-]+", file.read(2**16))
            if not names.isdisjoint([path.stem, *(w for w in words if "." in w)]):
                return path
    return None


def _walk(folder: Path, nested: bool) -> Iterator[Path]:
    visited = set(map(str, folder.resolve().parents))  # a link may lead back up the tree
    for place, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(place)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(f for f in folders if nested and f[0] != "." and f != "__MACOSX")
        for name in sorted(names):
            may_describe = name[0] != "." and os.path.splitext(name)[1].lower() in formats.SUFFIXES
            if may_describe and (path := Path(place, name)).is_file():
                yield path


def grouped[Key](paths: Iterable[Path], key: Callable[[Path], Key]) -> dict[Key, list[Path]]:
    """The paths that have each key, in their order."""
    groups: dict[Key, list[Path]] = {}
    for path in paths:
        groups.setdefault(key(path), []).append(path)
    return groups


def absolute(path: Path) -> Path:
    """The path from the top, without "..", and with links left as they are."""
    return Path(os.path.abspath(path))


def labels_twin(folder: Path) -> Path | None:
    """The folder whose path has `labels` in place of this one's last `images`, if there is one."""
    folder = absolute(folder)
    for above in (folder, *folder.parents):
        if PICTURE_FOLDER.fullmatch(above.name):
            twins = (above.with_name(n) / folder.relative_to(above) for n in ("labels", "Labels"))
            if twin := next(filter(Path.is_dir, twins), None):
                return twin
    return None


def has_role(name: str) -> bool:
    """Whether a folder's name only says what kind of files it holds."""
    return bool(PICTURE_FOLDER.fullmatch(name) or ANNOTATION_FOLDER.fullmatch(name))


def set_above(folder: Path) -> Path:
    """The folder above those such as `images` and `train`."""
    folder = absolute(folder)
    while has_role(folder.name) or split_kinds([folder.name]):
        folder = folder.parent
    return folder


def without_digits(name: str) -> str:
    """Equal for folders of one series, such as cam1 and cam2."""
    return re.sub(r"\d+", "0", name)


def in_picture_folder(pictures: list[Path], root: Path) -> list[Path]:
    """Those in a folder such as `images` below `root`, and so not masks or previews; else all."""
    depth = len(root.parts)
    inside = [p for p in pictures if any(map(PICTURE_FOLDER.fullmatch, p.parts[depth:-1]))]
    return inside or pictures


def home_of(file: Path) -> Path:
    """The folder of the data set that a list belongs to."""
    for folder in (*file.parents[:2], *file.absolute().parents[:2]):
        if folder.name.lower() == "imagesets":
            return folder.parent
    return file.parent
