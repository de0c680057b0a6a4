"""Keeping compiled kernels on disk, so that each process need not compile them again.

A kernel here is a function that Numba compiles to machine code (see jit.py), not an SVM's kernel.
It is compiled once for each signature, `sig`, which is the types of its arguments.

This builds on Numba's private classes, so any of it may fail. The kernel is then compiled anew.
"""

import hashlib
import pickle
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core import caching, serialize
from numba.extending import is_jitted


class KernelCache(caching.FunctionCache):
    """Numba's cache for one kernel, with two additions.

    A damaged entry is ignored. And a kernel is compiled anew when a kernel that it calls has
    changed, even in another file.
    """

    def __init__(self, function: Any, options: object) -> None:
        super().__init__(function)
        self._options = options

    # Numba calls these two. Damage, or a change in Numba, surfaces as any kind of error.
    def load_overload(self, *arguments: Any, **keywords: Any) -> Any:
        with suppress(Exception):
            return self._load(*arguments, **keywords)
        return None

    def save_overload(self, *arguments: Any, **keywords: Any) -> None:
        with suppress(Exception):
            self._save(*arguments, **keywords)

    def _load(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        key = self._key(sig, target_context.codegen())
        code, checksum = self._cache_file.load(key)
        # Damaged machine code would crash. The checksum covers the key too, in case the file holds
        # the code of another entry.
        if checksum != _checksum(key, code):
            return None
        return self._impl.rebuild(target_context, pickle.loads(code))

    def _save(self, sig: Any, data: Any) -> None:
        if not self._impl.check_cachable(data):
            return
        key = self._key(sig, data.codegen)
        code = serialize.dumps(self._impl.reduce(data))
        entry = code, _checksum(key, code)
        self._impl.locator.ensure_cache_path()
        try:
            self._cache_file.save(key, entry)
        except Exception:  # Numba's index of the entries may be damaged, so empty it
            self.flush()
            self._cache_file.save(key, entry)

    def _key(self, sig: Any, codegen: Any) -> str:
        """A hash of the argument types, the processor, the options and the source."""
        ingredients = list(_ingredients(self._py_func, set()))
        described = ascii((self._index_key(sig, codegen), self._options, ingredients))
        return hashlib.sha256(described.encode()).hexdigest()


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()


def _ingredients(function: Any, seen: set[Any]) -> Iterator[object]:
    """Yield all that is compiled into a kernel: its code and constants, and its callees' too."""
    seen.add(function)
    yield function.__defaults__
    names: list[str] = []
    for code in _code_blocks(function.__code__):
        names += code.co_names
        yield code.co_code, code.co_names
        yield [value for value in code.co_consts if not isinstance(value, CodeType)]
    # A name may be a global, or an attribute of a module that is a global.
    used: list[Any] = [function.__globals__.get(name) for name in names]
    modules = [value for value in used if isinstance(value, ModuleType) and value is not np]
    for module in modules:
        used += [vars(module).get(name) for name in names]
    # Numba builds the values of globals into the machine code, so they count as ingredients.
    for value in used:
        if is_jitted(value) and value.py_func not in seen:
            yield from _ingredients(value.py_func, seen)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.tolist()
        elif isinstance(value, int | float | str | tuple | np.generic):
            yield value


def _code_blocks(code: CodeType) -> Iterator[CodeType]:
    """Yield a function's code, and that of the functions that are nested in it."""
    yield code
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from _code_blocks(value)
