"""Formatting text for people, including file and class names with any characters in them."""

import unicodedata

#: Two Unicode categories: control characters (Cc), and surrogates (Cs), which Python puts in a file
#: name in place of bytes that it cannot decode.
_UNPRINTABLE = ("Cc", "Cs")
#: Unicode's codes for wide and full-width characters, such as Chinese ones, which take two columns.
_DOUBLE_WIDTH = ("W", "F")


def printable(text: str) -> str:
    """The text with its control characters and undecodable bytes written as escapes."""
    if text.isprintable():
        return text
    return "".join(_escaped(character) for character in text)


def _escaped(character: str) -> str:
    if unicodedata.category(character) in _UNPRINTABLE:
        return ascii(character).strip("'")
    return character


def width(text: str) -> int:
    """The number of terminal columns that `text` takes."""
    columns = 0
    for character in text:
        if unicodedata.combining(character):  # an accent shares its letter's column
            continue
        columns += 2 if unicodedata.east_asian_width(character) in _DOUBLE_WIDTH else 1
    return columns


def shortened(text: str, columns: int) -> str:
    """Fit text into at most this many columns, by replacing its middle with a tilde."""
    middle = len(text) // 2
    head, tail = text[:middle], text[middle:]
    while width(text) > columns:
        if len(head) > len(tail):
            head = head[:-1]
        else:
            tail = tail[1:]
        text = f"{head}~{tail}"
    return text


def pad(text: str, columns: int) -> str:
    """Fit text into exactly this many columns, by shortening it or adding spaces after it."""
    text = shortened(text, columns)
    return text + " " * (columns - width(text))


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as "1 error" or "2 errors"."""
    if number == 1:
        return f"{number} {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{number} {noun}{ending}"


def listed(items: list[str], most: int = 5) -> str:
    """A list in words, such as "a, b and c", or "a, b and 7 others" if it has over `most`."""
    if len(items) > most:
        named = items[: most - 1]
        items = [*named, f"{len(items) - len(named)} others"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"
