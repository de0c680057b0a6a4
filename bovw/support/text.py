"""Showing users' file and class names, whatever they contain."""

import unicodedata


def printable(text: str) -> str:
    """Text with control characters and undecodable bytes spelt out, so that it stays text."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def width(text: str) -> int:
    """The terminal columns that `text` takes."""
    letters = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


def shortened(text: str, columns: int) -> str:
    """`text` in at most this many columns. A longer one loses its middle."""
    head, tail = text[: len(text) // 2], text[len(text) // 2 :]
    while width(text) > columns:
        head, tail = (head[:-1], tail) if len(head) > len(tail) else (head, tail[1:])
        text = f"{head}~{tail}"
    return text


def pad(text: str, columns: int) -> str:
    """`text` in exactly this many columns."""
    text = shortened(text, columns)
    return text + " " * (columns - width(text))


def counted(number: int, noun: str) -> str:
    """Such as "1 error" and "2 errors"."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{number} {noun if number == 1 else plural}"


def listed(items: list[str], most: int = 5) -> str:
    """Such as "a, b and c", or "a, b and 7 others"."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} others"]
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)
