"""`python -m bovw` is the `bovw` command."""

from bovw.cli import entry_point

entry_point()
