"""Importing a package's public names only when they are first used, which keeps start-up fast.

The names are listed as imports in the package's stub file, `__init__.pyi`. Python calls a package's
`__getattr__` for a name that it lacks, and the lazy_loader library then does the listed import.
"""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any


def from_stub(
    package: str, file: str, optional: Collection[str] = ()
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Make a package's `__getattr__` and `__dir__`, given its `__name__` and `__file__`.

    `from package import *` leaves out the `optional` names.
    """

    @cache
    def attached() -> Any:
        # Imported late: the command line must start even with no library, to say what to install.
        import lazy_loader

        return lazy_loader.attach_stub(package, file)  # (__getattr__, __dir__, __all__)

    def get(name: str) -> Any:
        load, _, names = attached()
        if name == "__all__":
            return [each for each in names if each not in optional]
        return load(name)

    def list_names() -> list[str]:
        _, list_all, _ = attached()
        return list_all()

    return get, list_names
