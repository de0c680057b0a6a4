"""The one way in which this package compiles a kernel."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any, cast

import numba
import numpy as np
import scipy.linalg.cython_blas  # noqa: F401  Numba's BLAS, loaded before its threads are limited
from numba.core import caching, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import is_jitted

# Sums may be reordered so that they vectorise; infinities and NaNs keep their meaning.
_FAST_MATH = ("reassoc", "contract", "arcp", "nsz")

if hasattr(os, "register_at_fork"):
    # A child forked while another thread loads a kernel would wait for that thread for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and release the GIL while running."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(function, fastmath=set(_FAST_MATH), **options)
    # With no folder that can be written, it is compiled anew in each process.
    with suppress(RuntimeError, OSError):
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


class _KernelCache(caching.FunctionCache):
    """Numba's cache, but a fault in it costs only time, and a change in a callee is noticed."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        with suppress(Exception):  # damage surfaces as many kinds of error
            key = self._key(sig, target_context.codegen())
            code, checksum = self._cache_file.load(key)
            # Damaged machine code would crash, and an entry's file may hold another entry's.
            if checksum == _checksum(key, code):
                return self._impl.rebuild(target_context, pickle.loads(code))
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        if not self._impl.check_cachable(data):
            return
        key, code = self._key(sig, data.codegen), serialize.dumps(self._impl.reduce(data))
        entry = code, _checksum(key, code)
        with suppress(OSError):
            self._impl.locator.ensure_cache_path()
            try:
                self._cache_file.save(key, entry)
            except Exception:  # the index may be damaged; start it again
                self.flush()
                self._cache_file.save(key, entry)

    def _key(self, sig: Any, codegen: Any) -> str:
        ingredients = list(_ingredients(self._py_func, set()))
        described = ascii((self._index_key(sig, codegen), _FAST_MATH, ingredients))
        return hashlib.sha256(described.encode()).hexdigest()


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()


def _ingredients(function: Any, seen: set[Any]) -> Iterator[object]:
    """All that is compiled into a kernel: its code, its constants, and those of its callees."""
    seen.add(function)
    yield function.__defaults__
    names: list[str] = []
    for code in _code_blocks(function.__code__):
        names += code.co_names
        yield code.co_code, code.co_names
        yield [value for value in code.co_consts if not isinstance(value, CodeType)]
    used: list[Any] = [function.__globals__.get(name) for name in names]
    modules = [value for value in used if isinstance(value, ModuleType) and value is not np]
    used += [vars(module).get(name) for module in modules for name in names]
    for value in used:
        if is_jitted(value) and value.py_func not in seen:
            yield from _ingredients(value.py_func, seen)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.tolist()
        elif isinstance(value, int | float | str | tuple | np.generic):
            yield value


def _code_blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from _code_blocks(value)
