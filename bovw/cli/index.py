"""`bovw index`."""

import json
from argparse import Namespace

from bovw.cli.console import Failures, note
from bovw.cli.outputs import check_output
from bovw.search.index import PictureIndex
from bovw.search.index_file import FORMAT
from bovw.support.errors import InputError
from bovw.support.files import locked
from bovw.support.text import counted, listed, printable


def index(options: Namespace) -> int:
    """Write an index, or change one. The status is 1 if any picture was skipped."""
    output, failures = options.output, Failures()
    is_change = options.add or options.remove
    if is_change and not output.exists():
        raise InputError(f"There is no index {output} to change; check -o, or drop --add.")
    check_output(output, "-o", options.paths, FORMAT)
    if not is_change and output.exists() and output.stat().st_size > 0:
        note(f"warning: {output} will be replaced; --add would keep its pictures.")
    added: list[str] = []
    removed: list[str] = []
    with locked(output):
        jobs = options.jobs
        pictures = PictureIndex.load(output, jobs) if is_change else PictureIndex(jobs)
        if options.remove:
            removed = pictures.remove(options.paths)
        else:
            added = pictures.add(options.paths, failures.add)
        if not (added or is_change):
            raise InputError(f"No picture could be indexed, so {output} was not written.")
        if added or removed:
            pictures.save(output)
    if plain := [path for path in added if pictures.is_too_plain(path)]:
        note(f"warning: too small or plain to be found: {listed(plain)}")
    if options.json:
        counts = {"pictures": len(pictures), "added": len(added), "removed": len(removed)}
        print(json.dumps({"index": str(output), **counts, "too_plain": plain, "errors": failures}))
    else:
        verb, done = ("Removed", removed) if options.remove else ("Indexed", added)
        held = f"{output} holds {len(pictures)}, in {output.stat().st_size / 1e6:.1f} MB"
        print(printable(f"{verb} {counted(len(done), 'picture')}. {held}."))
    return 1 if failures else 0
