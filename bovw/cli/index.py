"""`bovw index`: make a `PictureIndex` file, or add pictures to one, or remove them."""

import json
from argparse import Namespace
from pathlib import Path

from bovw.cli.console import Failures, note
from bovw.cli.outputs import check_output
from bovw.search.index import PictureIndex
from bovw.search.index_file import FORMAT
from bovw.support.errors import InputError
from bovw.support.files import locked
from bovw.support.text import counted, listed, printable


def index(options: Namespace) -> int:
    """Write an index, or change one. The status is 1 if any picture was skipped."""
    output = options.output
    is_new = not (options.add or options.remove)
    _check_index_file(output, options.paths, is_new=is_new)

    failures = Failures()
    added: list[str] = []
    removed: list[str] = []
    with locked(output):
        pictures = PictureIndex(options.jobs) if is_new else PictureIndex.load(output, options.jobs)
        if options.remove:
            removed = pictures.remove(options.paths)
        else:
            added = pictures.add(options.paths, on_error=failures.add)
        if added or removed:
            pictures.save(output)
        elif is_new:
            raise InputError(f"No picture could be indexed, so {output} was not written.")

    too_plain = [path for path in added if pictures.is_too_plain(path)]
    if too_plain:
        note(f"warning: too small or plain to be found: {listed(too_plain)}")
    if options.json:
        summary = {
            "index": str(output),
            "pictures": len(pictures),
            "added": len(added),
            "removed": len(removed),
            "too_plain": too_plain,
            "errors": failures,
        }
        print(json.dumps(summary))
    elif options.remove:
        _print_summary("Removed", len(removed), output, len(pictures))
    else:
        _print_summary("Indexed", len(added), output, len(pictures))
    return 1 if failures else 0


def _check_index_file(output: Path, inputs: list[Path], *, is_new: bool) -> None:
    """Refuse an -o that cannot be used, and warn if an earlier index will be replaced."""
    if not is_new and not output.exists():
        raise InputError(f"There is no index {output} to change; check -o, or drop --add.")
    check_output(output, "-o", inputs, FORMAT)
    if is_new and output.exists() and output.stat().st_size > 0:
        note(f"warning: {output} will be replaced; --add would keep its pictures.")


def _print_summary(verb: str, n_changed: int, output: Path, n_held: int) -> None:
    megabytes = output.stat().st_size / 1e6
    changed = counted(n_changed, "picture")
    print(printable(f"{verb} {changed}. {output} holds {n_held}, in {megabytes:.1f} MB."))
