"""`bovw classes` and `bovw settings`."""

import textwrap
from argparse import Namespace

from bovw.api.settings import choose_settings
from bovw.classification.effects import unused_settings
from bovw.classification.settings import PARAMETERS
from bovw.cli.inputs import chosen_dataset, typed_settings
from bovw.cli.table import COLUMNS, print_table
from bovw.support.parameters import show

#: The column at which each setting's meaning starts.
_INDENT = 24


def classes(options: Namespace) -> None:
    """Print each class's number, name and count of pictures."""
    dataset = chosen_dataset(options)
    rows: list[list[object]] = [["index", "class", "pictures"]]
    for index, name in enumerate(dataset.classes, 1):
        rows.append([index, name, len(dataset.list_class(name))])
    print_table(rows, "><>", widest_name=None)  # --classes needs the whole name


def settings(options: Namespace) -> None:
    """Print each setting's value, meaning and range."""
    chosen = choose_settings(options.preset, options.config, typed_settings(options)).settings
    unused = unused_settings(chosen)
    for name, parameter in PARAMETERS.items():
        heading = f"{name}={show(getattr(chosen, name))}" + " "
        text = f"{parameter.meaning} ({parameter.allowed()})"
        if name in unused:
            text += f"; no effect {unused[name]}"
        print(
            textwrap.fill(
                text,
                COLUMNS,
                initial_indent=heading.ljust(_INDENT),
                subsequent_indent=" " * _INDENT,
            )
        )
