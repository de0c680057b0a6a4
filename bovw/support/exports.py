"""A package's public names, which its `__init__.pyi` lists and lazy_loader imports on use."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any


def from_stub(
    package: str, file: str, optional: Collection[str] = ()
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`. `import *` leaves out the `optional` names."""

    @cache
    def attached() -> Any:
        # Late, since the command line must start without any library, to say what to install.
        import lazy_loader

        return lazy_loader.attach_stub(package, file)

    def get(name: str) -> Any:
        load, _, names = attached()
        if name == "__all__":
            return [each for each in names if each not in optional]
        return load(name)

    def list_names() -> list[str]:
        _, directory, _ = attached()
        return directory()

    return get, list_names
