"""Reading annotation files, with errors that name the file and the line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bovw.support.errors import InputError, naming

MAX_FILE_BYTES = 2**31


@contextmanager
def reading(place: object, form: str) -> Iterator[None]:
    """Make errors inside this block name the file or line, and the form that was expected there."""
    try:
        with naming(place):
            yield
    except InputError:  # a ValueError, but one that already names its place
        raise
    except (
        ValueError,
        OverflowError,
        TypeError,
        AttributeError,
        SyntaxError,
        LookupError,
        RecursionError,
    ) as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{place} is not {form} ({detail}); correct it.") from None


def read_text(path: Path) -> str:
    """Read a UTF-8 text file, which may start with a byte order mark."""
    with naming(path):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError("the file is over the limit of 2 GB; split the set.")
        return path.read_text("utf-8-sig")


def read_lines(path: Path) -> list[tuple[str, str]]:
    """Each line that is not blank, as its place for errors ("a.txt, line 3") and its text."""
    lines = enumerate(read_text(path).splitlines(), 1)
    return [(f"{path}, line {number}", line.strip()) for number, line in lines if line.strip()]
