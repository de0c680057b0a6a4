"""The `kernel` decorator, which compiles a numerical function to machine code with Numba.

Such a function is called a kernel here; it has nothing to do with an SVM's kernel.
Whatever is private to Numba is optional here, so a release that changes it costs only time.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
import scipy.linalg.cython_blas  # noqa: F401  Numba's BLAS, loaded before its threads are limited

lazy from bovw.support.kernel_cache import KernelCache

# Sums may be reordered so that they vectorise; infinities and NaNs keep their meaning.
_FAST_MATH = ("reassoc", "contract", "arcp", "nsz")

# A child forked while another thread loads a kernel would wait for that thread for ever.
with suppress(ImportError, AttributeError):  # Windows has no fork
    from numba.core.compiler_lock import global_compiler_lock

    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on first use, keep the code on disk, and run it without the GIL."""
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",  # division by zero is not checked for, so loops can vectorise
        "no_cfunc_wrapper": True,  # nothing calls it from C, and that saves compiling
    }
    compiled: Any = numba.njit(function, fastmath=set(_FAST_MATH), **options)
    # With no folder that can be written, or another Numba, it is compiled anew in each process.
    with suppress(Exception):
        compiled._cache = KernelCache(function, _FAST_MATH)
    return cast(Function, compiled)
