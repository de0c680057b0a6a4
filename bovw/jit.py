"""The one way in which this package compiles a kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import scipy.linalg.cython_blas  # noqa: F401  Numba's BLAS, loaded before its threads are limited

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; infinities and NaNs keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and release the GIL while running."""
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    # With no folder that can be written, it is compiled anew in each process.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
