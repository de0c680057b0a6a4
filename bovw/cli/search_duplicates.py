"""`bovw search --duplicates`: print the groups of copies as text, CSV or JSON, and draw them."""

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path

from bovw.cli.console import note, print_as_utf8, short_path
from bovw.cli.outputs import Inputs
from bovw.search.index import PictureIndex
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.tables import csv_line
from bovw.support.text import counted, printable
lazy from bovw.report.matches import contact_sheet
lazy from bovw.report.scene_pictures import save_picture
lazy from bovw.search.duplicates.grouping import DuplicatePair, Duplicates

#: A sheet shows a group's largest picture and up to this many copies, which makes six rows of four.
_COPIES_PER_SHEET = 23


def show_duplicates(index: PictureIndex, options: Namespace) -> None:
    """Print the index's groups of duplicates, and with -i draw them."""
    if options.images and _holds_indexed_files(options.images, index):
        raise InputError(f"{options.images} holds the pictures themselves; give -i another folder.")
    found = index.find_duplicates()
    for warning in found.warnings:
        note(f"warning: {warning}")
    if options.json:
        pairs = [pair._asdict() for pair in found.pairs]
        print(json.dumps({"groups": found.groups, "pairs": pairs, "left_out": found.left_out}))
    elif options.csv:
        print_as_utf8()
        print(*_csv_lines(found), sep="\n")
    else:
        print(*_text_lines(found, n_indexed=len(index)), sep="\n")
    if options.images and found.pairs:
        _draw_groups(index, found, options)


def _holds_indexed_files(folder: Path, index: PictureIndex) -> bool:
    parents = {file.parent for file in index.files}
    return folder.resolve() in {parent.resolve() for parent in parents}


def _text_lines(found: Duplicates, n_indexed: int) -> Iterator[str]:
    for pairs in found.pairs_by_group:
        yield printable(short_path(pairs[0].largest))
        for pair in pairs:
            yield printable(f"{short_path(pair.copy)} ({_score_text(pair)})")
        yield ""
    groups = counted(len(found.pairs_by_group), "group")
    compared = counted(n_indexed - len(found.left_out), "picture")
    yield f"{groups} of duplicates among {compared}"


def _csv_lines(found: Duplicates) -> Iterator[str]:
    yield csv_line(["group", "path", "largest", "score", "mirrored"])
    for number, pairs in enumerate(found.pairs_by_group, 1):
        yield csv_line([number, pairs[0].largest, "", "", ""])
        for pair in pairs:
            yield csv_line([number, pair.copy, pair.largest, pair.score, int(pair.mirrored)])


def _score_text(pair: DuplicatePair) -> str:
    text = f"score {pair.score:.2f}"
    if pair.mirrored:
        text += ", mirrored"
    return text


def _draw_groups(index: PictureIndex, found: Duplicates, options: Namespace) -> None:
    """Draw each group as group_1.jpg, and if it needs more sheets, group_1_2.jpg and so on."""
    sheets: dict[Path, Sequence[DuplicatePair]] = {}
    for number, group in enumerate(found.pairs_by_group, 1):
        for page, pairs in enumerate(batched(group, _COPIES_PER_SHEET, strict=False), 1):
            ending = f"_{page}" if page > 1 else ""
            sheets[options.images / f"group_{number}{ending}.jpg"] = pairs
    Inputs([options.index, *index.files]).check(sheets, "-i")

    def draw(file: Path) -> None:
        _draw_sheet(index, sheets[file], file)

    list(parallel_map(draw, list(sheets), options.jobs, "Drawing groups"))
    note(f"Each group is drawn in {options.images}")


def _draw_sheet(index: PictureIndex, pairs: Sequence[DuplicatePair], file: Path) -> None:
    remarks = {pairs[0].largest: "the largest"}
    for pair in pairs:
        remarks[pair.copy] = _score_text(pair)
    pictures = []
    captions = []
    for path, remark in remarks.items():
        width, height = index.size(path)
        pictures.append(index.pixels(path))
        captions.append([short_path(path), f"{width} x {height}, {remark}"])
    save_picture(file, contact_sheet(pictures, captions))
