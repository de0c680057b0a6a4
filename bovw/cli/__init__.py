"""The command line: options in, text out. Nothing else in the package prints or exits.

A command's handler is the function that carries the command out. Where a command's options are
declared (start at options.py), its handler is named by two strings:

    parser.set_defaults(handler=("listings", "classes"))    # classes() in listings.py

Parsing puts that pair into `options.handler`, and `_import_handler` then imports that one module.
So `--help` waits for no library to load. The handler of `python main.py` is `run` in run.py.
"""

import gc
import io
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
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
    """Run one command and return its exit status. Only main.py gives a `script`."""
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
    options = _parse(argv, script)
    module, function = options.handler
    handler = _import_handler(module, function)
    # Printing fails once the reader of a pipe has gone, as in `bovw ... | head`. A command that
    # only prints may stop there. The others print through `results`, and so finish their files.
    only_prints = module == "predict" or (module == "search" and not options.images)
    printing = nullcontext() if only_prints else redirect_stdout(results)
    with shown_by(progress_bar), log_shown(), printing:
        status = handler(options)
    results.flush()
    if results.error:
        raise results.error
    return status or 0


def _parse(argv: Sequence[str], script: Script | None) -> Namespace:
    parser = build_parser(script)
    options, left_over = parser.parse_known_args(argv)
    # In `a.jpg --json b.jpg`, argparse ends the list of paths at the option and leaves b.jpg over.
    are_paths = all(word and not word.startswith("-") for word in left_over)
    if hasattr(options, "paths") and are_paths:
        options.paths = [*options.paths, *map(arguments.path, left_over)]
    elif left_over:
        parser.error(f"unrecognized arguments: {' '.join(left_over)}")
    options.argv = list(argv)
    return options


def _import_handler(module: str, function: str) -> Callable[[Namespace], int | None]:
    """Do what `from bovw.cli.<module> import <function>` does, and return the function."""
    return getattr(import_module(f"bovw.cli.{module}"), function)


def entry_point(script: Script | None = None) -> NoReturn:
    """Run the command in `sys.argv` and exit. Unlike `main`, this changes process-wide settings."""
    # Pictures are already processed in parallel, so NumPy's matrix library (BLAS) needs no threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # a bad file gets our message alone
    open_closed_streams()
    warnings.formatwarning = lambda message, *place, **more: f"warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # The libraries create a million objects as they load, and the garbage collector would spend a
    # tenth of a short run searching them. So it is made to run seldom, and `freeze` spares it the
    # search at exit.
    gc.set_threshold(200_000)
    status = main(sys.argv[1:], script)
    gc.freeze()
    sys.exit(status)


def run_script(
    class_indices: str | Iterable[int | str], data_path: str | Path, script: str
) -> NoReturn:
    """Run `bovw run` with the classes and the data path that main.py holds."""
    entry_point(Script(class_indices, str(data_path), Path(script).resolve().parent))
