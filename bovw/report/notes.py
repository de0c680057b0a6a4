"""Reading the user's own title, authors and paragraphs for a report from a TOML file."""

import re
from pathlib import Path
from typing import Any

from bovw.classification.config import reading_toml
from bovw.support.errors import InputError

SECTIONS = ("summary", "tuning", "confusion", "errors", "words", "conclusion")

#: The user's paragraphs under `title`, `authors` and each of the sections.
type Notes = dict[str, list[str]]


def read_notes(path: str | Path | None) -> Notes:
    """Read the notes in a file, if one is given. An entry that is not there gets an empty list."""
    notes: Notes = {key: [] for key in ("title", "authors", *SECTIONS)}
    if path:
        with reading_toml(Path(path).expanduser()) as table:
            for key, value in table.items():
                if key.lower() not in notes:
                    raise InputError(f"there is no entry named {key!r}; use {', '.join(notes)}.")
                notes[key.lower()] += _paragraphs(key, value)
    return notes


def _paragraphs(key: str, value: Any) -> list[str]:
    """The paragraphs of one entry, each on one line. A blank line starts a new paragraph."""
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{key} must be text in quotes, or a list of such texts.")
    paragraphs = []
    for text in texts:
        for paragraph in re.split(r"\n\s*\n", text):
            one_line = re.sub(r"\s*\n\s*", " ", paragraph.strip())
            if one_line:
                paragraphs.append(one_line)
    return paragraphs
