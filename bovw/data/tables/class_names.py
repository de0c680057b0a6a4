"""Checking the class names in a table, where a missing value or a typo would make a new class."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from bovw.data.names import class_key
from bovw.support.errors import InputError
from bovw.support.text import listed, printable

#: What R, pandas, databases and spreadsheets write for a missing value.
_MISSING = re.compile(r"NA|na|<NA>|(?i:#?n/a|nan|null)|\\N|#[A-Z/0]+[!?]")
#: These stand for a missing value too, except among classes that are single characters.
_MISSING_SIGNS = {"?", "-"}


def check_class_names(
    path: Path, lines: list[int], labels: list[str], known: Collection[str]
) -> None:
    """Refuse a label that is missing ("NA"), a list ("cat;dog") or a respelling ("Cat" for "cat").

    `lines` has the line number of each label in the table at `path`. `known` classes always pass.
    """
    counts = Counter(labels)
    usual_spellings: dict[str, str] = {}
    for label, _ in counts.most_common():
        usual_spellings.setdefault(class_key(label), label)
    are_characters = any(
        len(label) == 1 and not label.isdigit() for label in counts.keys() - _MISSING_SIGNS
    )
    for label in counts:
        if label in known:
            continue
        usual = usual_spellings[class_key(label)]
        parts = _listed_classes(label, usual_spellings.keys())
        if _MISSING.fullmatch(label) or (label in _MISSING_SIGNS and not are_characters):
            fault = "stands for a missing class; give the class (renamed, if it is called so)"
        elif printable(label) != label:
            fault = "holds a line break or another control character; remove that"
        elif usual != label and len(label) > 1:  # the letters A and a are two classes
            fault = f"is spelt {usual!r} elsewhere; spell them alike, or name them apart"
        elif parts:
            fault = f"lists the classes {listed(parts)}; keep one, or write {'_'.join(parts)}"
        else:
            continue
        raise InputError(f"{path}, line {lines[labels.index(label)]}: {label!r} {fault}.")


def _listed_classes(label: str, keys: Collection[str]) -> list[str]:
    """The parts of a label that is a list of other classes, given every class's `class_key`."""
    parts = [part.strip() for part in re.split("[;|]", label)]
    # A semicolon or a bar is rare in a name, so one part that is a class is enough.
    if len(parts) > 1 and any(class_key(part) in keys for part in parts):
        return parts
    # With other marks every part must be a class. Spaces come last, as a name may hold them.
    for separator in (r"[,;|/+&]", r"[\s,;|/+&]+"):
        parts = [part.strip(" '\"[]()") for part in re.split(separator, label)]
        if len(parts) > 1 and all(part and class_key(part) in keys for part in parts):
            return parts
    return []
