"""Telling someone who runs from a checkout what to install."""

import os
import shlex
import subprocess
import sys
from importlib.util import find_spec

#: The distribution that provides each module. An OpenCV of any build that is present will do.
DISTRIBUTIONS = {
    "numpy": "numpy",
    "cv2": "opencv-contrib-python-headless",
    "sklearn": "scikit-learn",
    "scipy": "scipy",
    "joblib": "joblib",
    "threadpoolctl": "threadpoolctl",
    "numba": "numba",
    "PIL": "pillow",
    "platformdirs": "platformdirs",
    "pooch": "pooch",
    "tqdm": "tqdm",
    "matplotlib": "matplotlib",
    "pandas": "pandas",
    "typst": "typst",
    "yaml": "pyyaml",
}
#: What to install when any of an optional extra's modules is missing.
_EXTRAS = {
    ("dask", "distributed"): ["distributed"],
    ("torch", "huggingface_hub", "safetensors"): ["torch", "huggingface-hub", "safetensors"],
}


def install_advice(error: ModuleNotFoundError) -> str:
    """One command that installs every library that is missing."""
    missing = [name for module, name in DISTRIBUTIONS.items() if not find_spec(module)]
    for modules, extra in _EXTRAS.items():
        if (error.name or "").partition(".")[0] in modules:
            missing += extra
    if not missing:
        raise error
    words = [sys.executable, "-m", "pip", "install", *missing]
    return f"A library is missing. Install what is needed with: {command_line(words)}"


def command_line(words: list[str]) -> str:
    """`words`, quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
