"""`bovw classes` and `bovw settings`."""

import textwrap
from argparse import Namespace

from bovw.classification.effects import unused_settings
from bovw.classification.settings import PARAMETERS
from bovw.cli.chosen_settings import chosen_settings
from bovw.cli.inputs import chosen_dataset
from bovw.support.parameters import show
from bovw.support.text import pad, printable, width


def classes(options: Namespace) -> None:
    """Print each class's number, name and count of pictures."""
    dataset = chosen_dataset(options)
    column = max(width(printable(name)) for name in [*dataset.classes, "class"])
    print(f"index  {pad('class', column)}  pictures")
    for index, name in enumerate(dataset.classes, 1):
        print(f"{index:5}  {pad(printable(name), column)}  {len(dataset.list_class(name)):8}")


def settings(options: Namespace) -> None:
    """Print each setting's value, meaning and range."""
    chosen = chosen_settings(options).settings
    unused = unused_settings(chosen)
    for name, parameter in PARAMETERS.items():
        heading = f"{name}={show(getattr(chosen, name))}".ljust(23) + " "
        text = f"{parameter.meaning} ({parameter.allowed()})"
        if name in unused:
            text += f"; no effect {unused[name]}"
        print(textwrap.fill(text, 80, initial_indent=heading, subsequent_indent=" " * 24))
