"""Full disks, broken streams, forks and damaged caches cost no work."""

import errno
import importlib
import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from bovw.support import parallel
from bovw.support.files import atomic_write
from tests.helpers import ROOT

posix = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs fork and /dev/full")

#: Any command that reports progress and results before it saves.
CHATTY_COMMAND = """
import os, sys, types
from bovw.cli import console, entry_point

def train(options):
    with console.progress_bar("Training", 1):
        print("result" * 9999, flush=True)
        console.note("note")
    with open("model", "w") as file:
        os.system("echo a C library complains >&2")
        file.write(f"saved, {file.fileno() > 2}")

sys.modules["bovw.cli.train"] = types.SimpleNamespace(train=train)
sys.argv = ["bovw", "train", "pictures", "-o", "model"]
entry_point()
"""


def python(code, redirection="", **streams):
    words = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, "-c", code]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(words, env=os.environ | {"PYTHONPATH": str(ROOT)}, text=True, **streams)


def test_a_full_disk_names_the_file_and_leaves_the_old_one(tmp_path):
    path = tmp_path / "out" / "model.npz"
    path.parent.mkdir()
    path.write_text("old")
    with pytest.raises(OSError, match=r"No space.*model\.npz"), atomic_write(path):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@posix
@pytest.mark.parametrize(
    ("redirection", "status"),
    [("2>&-", 0), ("2>/dev/full", 0), (">&-", 0), ("<&- >&- 2>&-", 0), (">/dev/full", 1)],
)
def test_a_closed_or_full_stream_loses_no_work(redirection, status):
    done = python(CHATTY_COMMAND, redirection)
    assert (done.returncode, Path("model").read_text()) == (status, "saved, True")
    assert "note" not in done.stdout
    assert "Exception" not in done.stderr


@posix
@pytest.mark.parametrize(("stream", "status"), [("stderr", 0), ("stdout", 141)])
def test_a_closed_pipe_loses_no_work(stream, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = python(CHATTY_COMMAND, **{stream: writer})
    os.close(writer)
    assert (done.returncode, Path("model").read_text()) == (status, "saved, True")


@posix
def test_a_desktop_opencv_without_its_libraries_gets_advice():
    fault = "libGL.so.1: cannot open shared object file: No such file or directory"
    Path("cv2.py").write_text(f"raise ImportError({fault!r})")
    done = python("from bovw.cli import main; exit(main(['predict', 'model.npz', 'a.jpg']))")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "libGL.so.1" in line
    assert line.endswith("pip install opencv-contrib-python-headless")


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_while_another_thread_works_can_work_too():
    inside, forked = threading.Event(), threading.Event()

    def work():
        with parallel.single_threaded_libraries():
            with parallel._lock:
                inside.set()
                forked.wait(0.2)
            forked.wait()

    def work_in_child():
        assert list(parallel.parallel_map(abs, [-1, -2], 2)) == [1, 2]
        assert not parallel._holders

    threading.Thread(target=work, daemon=True).start()
    inside.wait()
    child = multiprocessing.get_context("fork").Process(target=work_in_child, daemon=True)
    child.start()
    forked.set()
    child.join(30)
    assert child.exitcode == 0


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
