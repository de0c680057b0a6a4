"""`bovw search`: print each photo's matches in a `PictureIndex`, as soon as they are known."""

from argparse import Namespace
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from bovw.cli.console import Failures, json_lines, note, print_as_utf8, short_path
from bovw.cli.outputs import Inputs, drawing_paths
from bovw.cli.search_duplicates import show_duplicates
from bovw.data.folders import pictures_at
from bovw.search.index import Match, PictureIndex
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.tables import csv_line
from bovw.support.text import printable
lazy from bovw.report.matches import side_by_side
lazy from bovw.report.scene_pictures import save_picture

#: A photo and its matches.
type Result = tuple[Path, list[Match]]

_CORNER_COLUMNS = ["x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"]


def search(options: Namespace) -> int:
    """Search an index. The status is 1 if a photo could not be read or drawn, and else 0."""
    if options.duplicates and options.paths:
        raise InputError("--duplicates compares indexed pictures alone; drop the photos.")
    if not (options.duplicates or options.paths):
        raise InputError("Give photos or folders after the index, or --duplicates.")
    index = PictureIndex.load(options.index, options.jobs)
    if options.duplicates:
        show_duplicates(index, options)
        return 0

    failures = Failures()
    photos = pictures_at(options.paths, failures.add)
    drawings = {}
    if options.images and photos:
        drawings = drawing_paths(options.images, photos)
        Inputs([options.index, *photos, *index.files]).check(drawings.values(), "-i")

    with closing(_search_each(index, photos, drawings, options.top, failures)) as results:
        if options.json:
            lines = json_lines("results", map(_as_json, results), failures)
        elif options.csv:
            print_as_utf8()
            lines = _csv_lines(results)
        else:
            lines = _text_lines(results)
        for line in lines:
            print(line, flush=True)
    if drawings:
        note(f"Any photo that has a match is drawn in {options.images}")
    return 1 if failures else 0


def _search_each(
    index: PictureIndex,
    photos: list[Path],
    drawings: dict[Path, Path],
    top: int,
    failures: Failures,
) -> Generator[Result]:
    """Search for the photos in parallel, and draw those that have a file in `drawings`."""

    def search_and_draw(photo: Path) -> tuple[list[Match] | None, InputError | None]:
        matches = None
        try:
            matches = index.search(photo, top)
            if matches and photo in drawings:
                _draw(index, photo, matches[0], drawings[photo])
        except InputError as error:
            # The error is made anew, since its traceback would keep the photo in memory.
            return matches, InputError(str(error))
        return matches, None

    outcomes = parallel_map(search_and_draw, photos, index.n_jobs)
    for photo, (matches, error) in zip(photos, outcomes, strict=True):
        if error is not None:
            failures.add(error)
        if matches is not None:
            yield photo, matches


def _draw(index: PictureIndex, photo: Path, match: Match, file: Path) -> None:
    if not index.is_current(match.path):
        raise InputError(
            f"Cannot draw {photo}: {match.path} is not the file that was indexed. If it changed, "
            "--add it again; if it moved, --remove this path and --add the new one."
        )
    save_picture(file, side_by_side(photo, index.pixels(match.path), match))


def _text_lines(results: Iterable[Result]) -> Iterator[str]:
    for photo, matches in results:
        found = [f"{short_path(match.path)} ({match.inliers} inliers)" for match in matches]
        yield printable(f"{photo}: {', '.join(found) or 'no match'}")


def _csv_lines(results: Iterable[Result]) -> Iterator[str]:
    yield csv_line(["path", "rank", "match", "inliers", *_CORNER_COLUMNS])
    no_corners = [""] * len(_CORNER_COLUMNS)
    for photo, matches in results:
        for rank, match in enumerate(matches, 1):
            corners = match.outline.round(1).ravel().tolist()
            yield csv_line([str(photo), rank, match.path, match.inliers, *corners])
        if not matches:
            yield csv_line([str(photo), "", "", 0, *no_corners])


def _as_json(result: Result) -> dict[str, Any]:
    photo, matches = result
    found = [
        {"path": match.path, "inliers": match.inliers, "outline": match.outline.round(1).tolist()}
        for match in matches
    ]
    return {"path": str(photo), "matches": found}
