"""The command line: options in, text out. Nothing else in the package prints or exits.

options.py declares each command's options, and names the module and function that handle it. For
`python main.py` that is `run` in run.py.
"""

import gc
import io
import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from bovw.cli import arguments
from bovw.cli.console import TolerantStream, note, open_closed_streams, progress_bar
from bovw.cli.log import log_shown
from bovw.cli.options import Script, build_parser
from bovw.cli.requirements import install_advice
from bovw.support.errors import InputError
from bovw.support.progress import shown_by

# A shell gives these statuses to a process that Ctrl-C or a closed pipe has stopped.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str], script: Script | None = None) -> int:
    """Run one command and return its exit status."""
    results = TolerantStream(sys.stdout)
    with redirect_stderr(TolerantStream(sys.stderr)):
        try:
            return _run(argv, script, results)
        except BrokenPipeError:
            return _PIPE_CLOSED
        except KeyboardInterrupt:
            note("Interrupted.")
            return _INTERRUPTED
        except InputError as error:
            message = str(error)
        except ImportError as error:
            message = install_advice(error)
        except MemoryError:
            message = "Out of memory; use fewer pictures, or lower size, words or cells."
        except OSError as error:
            place = error.filename2 or error.filename or "the output"
            message = f"Cannot use {place}: {error.strerror or error}; check the path and its disk."
        finally:
            results.flush()
        for line in message.split("\n"):
            note(f"error: {line}")
        return 1


def _run(argv: Sequence[str], script: Script | None, results: TolerantStream) -> int:
    parser = build_parser(script)
    options, left_over = parser.parse_known_args(argv)
    # argparse does not take paths that follow an option for a list that began before it.
    are_paths = all(word and not word.startswith("-") for word in left_over)
    if hasattr(options, "paths") and are_paths:
        options.paths = [*options.paths, *map(arguments.path, left_over)]
    elif left_over:
        parser.error(f"unrecognized arguments: {' '.join(left_over)}")
    options.argv = list(argv)
    module, function = options.handler
    command = getattr(import_module(f"bovw.cli.{module}"), function)
    # A command that saves nothing stops as soon as nobody reads. The others finish their files.
    only_prints = module == "predict" or (module == "search" and not options.images)
    printing = nullcontext() if only_prints else redirect_stdout(results)
    with shown_by(progress_bar), log_shown(), printing:
        status = command(options)
    results.flush()
    if results.error:
        raise results.error
    return status or 0


def entry_point(script: Script | None = None) -> NoReturn:
    """Set up a process that this package has to itself, then run `sys.argv`."""
    # Work is spread over images, so BLAS's own threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # a bad file gets our message alone
    open_closed_streams()
    warnings.formatwarning = lambda message, *place, **more: f"warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # The libraries create a million objects as they load; searching those for cycles, then
    # and at exit, would take a tenth of a short run.
    gc.set_threshold(200_000)
    status = main(sys.argv[1:], script)
    gc.freeze()
    sys.exit(status)


def run_script(
    class_indices: str | Iterable[int | str], data_path: str | Path, script: str
) -> NoReturn:
    """Run `bovw run` with the classes and the data path that main.py holds."""
    entry_point(Script(class_indices, str(data_path), Path(script).resolve().parent))
