"""`bovw search --duplicates`: the groups as text, CSV or JSON, and their drawings."""

import json
from argparse import Namespace
from collections.abc import Iterator
from itertools import batched
from pathlib import Path

from bovw.cli.console import note, print_as_utf8
from bovw.cli.outputs import Inputs
from bovw.search.index import PictureIndex
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.tables import csv_line
from bovw.support.text import counted, printable
lazy from bovw.report.matches import contact_sheet
lazy from bovw.report.scene_pictures import save_picture
lazy from bovw.search.duplicates import Duplicates, Pair

#: A larger group is drawn on several sheets, each of which starts with its largest picture.
_COPIES_A_SHEET = 23


def show_duplicates(index: PictureIndex, options: Namespace) -> None:
    """Print the groups, and with -i draw them."""
    if options.images and options.images.resolve() in _folders(index):
        raise InputError(f"{options.images} holds the pictures themselves; give -i another folder.")
    found = index.find_duplicates()
    for warning in found.warnings:
        note(f"warning: {warning}")
    if options.json:
        pairs = [pair._asdict() for pair in found.pairs]
        print(json.dumps({"groups": found.groups, "pairs": pairs, "left_out": found.left_out}))
    elif options.csv:
        print_as_utf8()
        print(*_csv(found), sep="\n")
    else:
        print(*_table(found, len(index) - len(found.left_out)), sep="\n")
    if options.images and found.pairs:
        _draw(index, found, options)


def _folders(index: PictureIndex) -> set[Path]:
    return {folder.resolve() for folder in {file.parent for file in index.files}}


def _table(found: Duplicates, compared: int) -> Iterator[str]:
    for pairs in found.pairs_by_group:
        yield printable(short_path(pairs[0].largest))
        for pair in pairs:
            yield printable(f"{short_path(pair.copy)} ({_verdict(pair)})")
        yield ""
    groups = counted(len(found.pairs_by_group), "group")
    yield f"{groups} of duplicates among {counted(compared, 'picture')}"


def _csv(found: Duplicates) -> Iterator[str]:
    yield csv_line(["group", "path", "largest", "score", "mirrored"])
    for number, pairs in enumerate(found.pairs_by_group, 1):
        yield csv_line([number, pairs[0].largest, "", "", ""])
        for pair in pairs:
            yield csv_line([number, pair.copy, pair.largest, pair.score, int(pair.mirrored)])


def _verdict(pair: Pair) -> str:
    return f"score {pair.score:.2f}" + (", mirrored" if pair.mirrored else "")


def _draw(index: PictureIndex, found: Duplicates, options: Namespace) -> None:
    sheets: dict[Path, tuple[Pair, ...]] = {}
    for number, pairs in enumerate(found.pairs_by_group, 1):
        for page, some in enumerate(batched(pairs, _COPIES_A_SHEET, strict=False), 1):
            ending = f"_{page}" if page > 1 else ""
            sheets[options.images / f"group_{number}{ending}.jpg"] = some
    Inputs([options.index, *index.files]).check(sheets, "-i")

    def draw(place: Path) -> None:
        verdicts = {sheets[place][0].largest: "the largest"}
        verdicts |= {pair.copy: _verdict(pair) for pair in sheets[place]}
        captions = []
        for path, verdict in verdicts.items():
            width, height = index.size(path)
            captions.append([short_path(path), f"{width} x {height}, {verdict}"])
        save_picture(place, contact_sheet([index.pixels(path) for path in verdicts], captions))

    list(parallel_map(draw, list(sheets), options.jobs, "Drawing groups"))
    note(f"Each group is drawn in {options.images}")


def short_path(path: str) -> str:
    """For people: from the current folder, if it lies in there."""
    whole, here = Path(path), Path.cwd()
    return str(whole.relative_to(here)) if whole.is_relative_to(here) else path
