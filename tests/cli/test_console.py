"""Broken streams cost no work, and a broken library gets advice."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT

posix = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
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
