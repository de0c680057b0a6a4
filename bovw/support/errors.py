"""The exception for problems that the user can fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The error for bad data or settings. Its message is one line with the cause and the fix."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Turn errors from reading input in this block into an InputError that says where they arose.

    Inside `with naming("labels.csv")`, the message "No header." becomes "labels.csv: No header."
    """
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {place}: {error.strerror}; check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{place} is not UTF-8 text; save it as UTF-8.") from None
