"""The exception for problems that the user can fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The error for bad data or settings. Its message is one line with the cause and the fix."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Make the errors from reading a text file in this block name `place`, its file or line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {place}: {error.strerror}; check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{place} is not UTF-8 text; save it as UTF-8.") from None
