"""The `kernel` decorator, which compiles a numerical function to machine code with Numba.

Such a function is called a kernel here; it has nothing to do with an SVM's kernel.

Numba's private parts are used only inside `suppress`, so the package still runs if a release of
Numba changes them.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba

# Numba multiplies matrices with this BLAS library. It is loaded now, because parallel.py can limit
# the threads only of libraries that are loaded already.
import scipy.linalg.cython_blas  # noqa: F401

lazy from bovw.support.kernel_cache import KernelCache

#: The liberties that the compiler may take with floats. Infinities and NaNs keep their meaning.
_FAST_MATH = (
    "reassoc",  # reorder a sum, so that one instruction can add several numbers
    "contract",  # fuse a multiplication and an addition
    "arcp",  # multiply by a reciprocal instead of dividing
    "nsz",  # ignore the sign of zero
)

# Numba holds a lock while it loads a kernel. A process forked by another thread at that moment
# would inherit the lock, locked for ever. So a fork first waits for the lock.
with suppress(ImportError, AttributeError):  # Windows has no fork
    from numba.core.compiler_lock import global_compiler_lock

    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on first use, and keep the machine code on disk.

    It runs without Python's global interpreter lock (GIL), so threads can run it side by side.
    """
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",  # division by zero is not checked for, so loops can vectorise
        "no_cfunc_wrapper": True,  # nothing calls it from C, and that saves compiling
    }
    compiled: Any = numba.njit(function, fastmath=set(_FAST_MATH), **options)
    # This fails if no folder is writable or Numba has changed. Each process then compiles anew.
    with suppress(Exception):
        compiled._cache = KernelCache(function, _FAST_MATH)
    return cast(Function, compiled)
