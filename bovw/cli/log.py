"""Showing what the package logs, such as what was read and any warning, on stderr."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from bovw.cli.console import note


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        note(prefix + record.getMessage())


@contextmanager
def log_shown() -> Iterator[None]:
    """Print the package's log messages while inside this block."""
    logger = logging.getLogger("bovw")
    handler = _NoteHandler()
    level_before = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level_before)
