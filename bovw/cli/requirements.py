"""Telling someone who runs from a checkout what to install."""

import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec

#: For each module that is imported, the name under which pip installs it.
DISTRIBUTIONS = {
    "numpy": "numpy",
    "cv2": "opencv-contrib-python-headless",
    "sklearn": "scikit-learn",
    "scipy": "scipy",
    "joblib": "joblib",
    "threadpoolctl": "threadpoolctl",
    "numba": "numba",
    "lazy_loader": "lazy-loader",
    "PIL": "pillow",
    "tifffile": "tifffile",
    "imagecodecs": "imagecodecs",
    "filelock": "filelock",
    "platformdirs": "platformdirs",
    "pooch": "pooch",
    "tqdm": "tqdm",
    "pandas": "pandas",
    "matplotlib": "matplotlib",
    "typst": "typst",
    "yaml": "pyyaml",
}
#: OpenCV's desktop build fails with this message on a server, which has no graphics libraries.
#: The "headless" build needs none of them.
_NO_DESKTOP_LIBRARY = re.compile(r"(lib(?:GL|glib|gthread|xcb|X|SM|ICE)\S*): cannot open")
#: The modules that only some commands need, and what to install if any of them is missing.
_EXTRAS = {
    ("faiss",): ["faiss-cpu"],
    ("dask", "distributed"): ["distributed"],
    ("torch", "huggingface_hub", "safetensors"): ["torch", "huggingface-hub", "safetensors"],
}


def install_advice(error: ImportError) -> str:
    """A message with one command that installs all that is missing. Other errors are raised."""
    desktop_error = _NO_DESKTOP_LIBRARY.match(str(error))
    if desktop_error:
        return _headless_advice(library=desktop_error[1])
    if not isinstance(error, ModuleNotFoundError):
        raise error
    missing = [name for module, name in DISTRIBUTIONS.items() if not find_spec(module)]
    package, _, _ = (error.name or "").partition(".")
    for modules, extra in _EXTRAS.items():
        if package in modules:
            missing += extra
    if not missing:
        raise error
    return f"A library is missing. Install what is needed with: {_install(*missing)}"


def _headless_advice(library: str) -> str:
    """A message that says how to replace a desktop OpenCV with the headless build."""
    # OpenCV's builds share one folder, so removing one breaks any other.
    headless = DISTRIBUTIONS["cv2"]
    remove = _pip("uninstall", "-y", "opencv-python", "opencv-contrib-python", headless)
    return (
        f"This OpenCV is a desktop build, and needs {library}, which is missing. "
        f"Replace it with: {remove} && {_install(headless)}"
    )


def _install(*distributions: str) -> str:
    # --prefer-binary takes an older, ready-built release rather than compile the newest.
    return _pip("install", "--prefer-binary", *distributions)


def _pip(*words: str) -> str:
    return command_line([sys.executable, "-m", "pip", *words])


def command_line(words: list[str]) -> str:
    """Join words into a command, quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
