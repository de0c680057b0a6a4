"""`bovw search`: each photo's matches, printed as soon as they are known; or the duplicates."""

from argparse import Namespace
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from bovw.cli.console import Failures, json_lines, note, print_as_utf8
from bovw.cli.outputs import Inputs, drawing_paths
from bovw.cli.search_duplicates import short_path, show_duplicates
from bovw.data.folders import pictures_at
from bovw.search.index import Match, PictureIndex
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.tables import csv_line
from bovw.support.text import printable
lazy from bovw.report.matches import side_by_side
lazy from bovw.report.scene_pictures import save_picture

Row = dict[str, Any]


def search(options: Namespace) -> int:
    """The status is 1 if a photo could not be read or drawn. No match is no error."""
    if options.duplicates and options.paths:
        raise InputError("--duplicates compares indexed pictures alone; drop the photos.")
    if not (options.duplicates or options.paths):
        raise InputError("Give photos or folders after the index, or --duplicates.")
    index, failures = PictureIndex.load(options.index, options.jobs), Failures()
    if options.duplicates:
        show_duplicates(index, options)
        return 0
    with closing(_results(index, options, failures)) as results:
        if options.json:
            lines = json_lines("results", results, failures)
        else:
            lines = _csv(results) if options.csv else _table(results)
        for line in lines:
            print(line, flush=True)
    return 1 if failures else 0


def _results(index: PictureIndex, options: Namespace, failures: Failures) -> Generator[Row]:
    photos = pictures_at(options.paths, failures.add)
    places = drawing_paths(options.images, photos) if options.images and photos else {}
    if places:
        Inputs([options.index, *photos, *index.files]).check(places.values(), "-i")

    def answer(photo: Path) -> tuple[list[Match] | None, str | None]:
        matches = None
        try:
            matches = index.search(photo, options.top)
            if matches and places:
                _draw(index, photo, matches[0], places[photo])
        except InputError as error:
            return matches, str(error)  # without the traceback, which holds the picture
        return matches, None

    def rows() -> Generator[Row]:
        answers = parallel_map(answer, photos, options.jobs)
        for photo, (matches, error) in zip(photos, answers, strict=True):
            if error:
                failures.add(InputError(error))
            if matches is not None:
                yield {"path": str(photo), "matches": [_facts(match) for match in matches]}
        if places:
            note(f"Any photo that has a match is drawn in {options.images}")

    return rows()


def _draw(index: PictureIndex, photo: Path, match: Match, place: Path) -> None:
    if not index.is_current(match.path):
        raise InputError(
            f"Cannot draw {photo}: {match.path} is not the file that was indexed. If it changed, "
            "--add it again; if it moved, --remove this path and --add the new one."
        )
    save_picture(place, side_by_side(photo, index.pixels(match.path), match))


def _facts(match: Match) -> Row:
    return {
        "path": match.path,
        "inliers": match.inliers,
        "outline": match.outline.round(1).tolist(),
    }


def _table(results: Iterable[Row]) -> Iterator[str]:
    for result in results:
        found = [f"{short_path(m['path'])} ({m['inliers']} inliers)" for m in result["matches"]]
        yield printable(f"{result['path']}: {', '.join(found) or 'no match'}")


def _csv(results: Iterable[Row]) -> Iterator[str]:
    print_as_utf8()
    corners = [f"{axis}{number}" for number in range(1, 5) for axis in "xy"]
    yield csv_line(["path", "rank", "match", "inliers", *corners])
    for result in results:
        for rank, match in enumerate(result["matches"], 1):
            outline = [value for corner in match["outline"] for value in corner]
            yield csv_line([result["path"], rank, match["path"], match["inliers"], *outline])
        if not result["matches"]:
            yield csv_line([result["path"], "", "", 0, *[""] * len(corners)])
