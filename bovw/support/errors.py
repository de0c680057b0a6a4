"""The exception for problems that the user can fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad data or settings. The message is one line that names the cause and the fix."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Errors from reading a user's text file inside this block name the file or line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {place}: {error.strerror}; check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{place} is not UTF-8 text; save it as UTF-8.") from None
