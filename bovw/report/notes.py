"""The user's own title, authors and paragraphs, from a small TOML file."""

import re
from pathlib import Path
from typing import Any

from bovw.classification.config import reading_toml
from bovw.support.errors import InputError

SECTIONS = ("summary", "tuning", "confusion", "errors", "words", "conclusion")

#: The user's paragraphs under `title`, `authors` and each of the sections.
type Notes = dict[str, list[str]]


def read_notes(path: str | Path | None) -> Notes:
    """The paragraphs under `title`, `authors` and each section; none without a file."""
    notes: Notes = {key: [] for key in ("title", "authors", *SECTIONS)}
    if path:
        with reading_toml(Path(path).expanduser()) as table:
            for key, value in table.items():
                if key.lower() not in notes:
                    raise InputError(f"there is no entry named {key!r}; use {', '.join(notes)}.")
                notes[key.lower()] += _paragraphs(key, value)
    return notes


def _paragraphs(key: str, value: Any) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{key} must be text in quotes, or a list of such texts.")
    parts = (part for text in texts for part in re.split(r"\n\s*\n", text))
    return [re.sub(r"\s*\n\s*", " ", part.strip()) for part in parts if part.strip()]
