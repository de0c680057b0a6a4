"""Two operations on lists that the readers of folders, tables and annotations share."""

from collections.abc import Callable, Iterable


def preferring[Item](items: list[Item], test: Callable[[Item], object]) -> list[Item]:
    """The items that pass a test, or all of them if none does. It breaks ties between candidates.

    >>> preferring(["a", "B"], str.isupper), preferring(["a", "b"], str.isupper)
    (['B'], ['a', 'b'])
    """
    return [item for item in items if test(item)] or items


def grouped[Item, Key](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items that have each key, in their order.

    >>> grouped(["ant", "bird", "cat"], len)
    {3: ['ant', 'cat'], 4: ['bird']}
    """
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
