"""A stale, damaged or unwritable cache of kernels costs only time."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Loads, as a new process would, a kernel that calls one in another file."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "kernels"))
    start = "from bovw.support.jit import kernel\n"
    Path("callee.py").write_text(f"{start}STEP = 1\n@kernel\ndef inner(x): return x + STEP\n")
    Path("caller.py").write_text(
        f"{start}from callee import inner\n@kernel\ndef outer(x): return 2 * inner(x)\n"
    )

    def load():
        for name in ("caller", "callee"):
            sys.modules.pop(name, None)
        return importlib.import_module("caller").outer

    return load


def was_cached(kernel):
    return kernel(1) == 4 and bool(kernel.stats.cache_hits)


@pytest.mark.parametrize(("old", "new"), [("x + STEP", "x + STEP + 10"), ("= 1", "= 11")])
def test_a_kernel_follows_its_callee(fresh_kernel, old, new):
    assert not was_cached(fresh_kernel())
    assert was_cached(fresh_kernel())
    Path("callee.py").write_text(Path("callee.py").read_text().replace(old, new))
    assert fresh_kernel()(1) == 24


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:99], lambda data: data[:200] + bytes(99) + data[299:]],
)
def test_a_damaged_kernel_cache_is_made_anew(fresh_kernel, files, damage):
    fresh_kernel()(1)
    for file in Path("kernels").rglob(files):
        file.write_bytes(damage(file.read_bytes()))
    assert fresh_kernel()(1) == 4
    assert was_cached(fresh_kernel())


def test_an_unwritable_kernel_cache_is_done_without(fresh_kernel):
    outer = fresh_kernel()
    shutil.rmtree("kernels")
    Path("kernels").touch()
    assert outer(1) == 4


@pytest.mark.parametrize(
    "change",
    [
        "del caching.FunctionCache",
        "del caching.Cache._index_key",
        "del caching.IndexDataCacheFile.save",
        "caching.Cache.__init__ = lambda self, function, another: None",
        "caching.CompileResultCacheImpl.check_cachable = None",
        "sys.modules['numba.core.compiler_lock'] = None",
    ],
)
def test_a_change_inside_numba_costs_only_time(fresh_kernel, change):
    start = "import sys, numba; from numba.core import caching; numba.njit(lambda: 0)()"
    code = f"{start}; {change}; import caller; print(caller.outer(1))"
    environment = os.environ | {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": "kernels"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment)
    assert (done.stdout.strip(), done.stderr) == (b"4", b"")
