"""Presets, which are named groups of settings. Each lists only what differs from the defaults.

A preset's `recipe` makes its list of channels from the other settings; see recipes/. The
command `bovw settings` says what each setting means.
"""

from typing import Any

from bovw.features.settings import CLASSIC_GRID
from bovw.support.errors import InputError

#: The preset that `bovw train` and `bovw.train` use unless another is named.
TRAINING_PRESET = "auto"

#: Plain SIFT on a grey square, which the other presets start from.
PLAIN: dict[str, Any] = {
    "descriptor": "dense",
    "shape": "square",
    "colour": 0.0,
    "dimensions": 64,
    "centre": 0.4,
}

#: The demo's digits are 8 × 8 pixels and always dark on white, which suits plain, small SIFT.
DEMO = PLAIN | {"size": 64, "scales": (4, 6, 8), "words": 128, "vocabularies": 2, "cells": (6,)}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    # What courses teach: one plain histogram of OpenCV's SIFT.
    "textbook": {
        **PLAIN,
        **CLASSIC_GRID,
        "descriptor": "opencv",
        "size": 200,
        "dimensions": 0,
        "search": "exact",
        "words": 400,
        "cells": (1,),
        "power": 1.0,
        "kernel": "rbf",
        "gamma": 1.0,
        "C": 10.0,
    },
    # Small pictures, two scales and a few words.
    "fast": {
        **PLAIN,
        "encoder": "fisher",
        "size": 128,
        "step": 4,
        "scales": (4, 8),
        "root": True,
        "dimensions": 48,
        "words": 16,
        "sample": 15_000,
        "cells": (4,),
        "kernel": "linear",
        "C": 10.0,
    },
    # Several descriptions of the pictures, weighted by what tells their classes apart.
    "auto": {
        **PLAIN,
        "recipe": "auto",
        "descriptor": "pyramid",
        "encoder": "fisher",
        "size": 200,
        "shape": "keep",
        "step": 6,
        "scales": (2, 3, 4, 6, 8, 12, 16, 24),
        "root": True,
        "words": 32,
        "sample": 15_000,
        "cells": (4,),
        "loss": "squared",
    },
    # Visual words from a frozen network's patch tokens. It needs bovw[pretrained] installed.
    "pretrained": {
        **PLAIN,
        "recipe": "pretrained",
        "descriptor": "network",
        "size": 224,
        "encoder": "vlad",
        "words": 16,
        "dimensions": 0,
        "sample": 15_000,
        "cells": (1,),
        "loss": "squared",
    },
    # Many scales, in three groups, and each picture both as a square and in its own shape.
    "accurate": {
        **PLAIN,
        "encoder": "fisher",
        "size": 240,
        "shape": "both",
        "step": 4,
        "scales": (2, 3, 4, 6, 8, 12, 16, 20, 24),
        "bands": 3,
        "colour": 0.12,
        "root": True,
        "words": 32,
        "cells": (3,),
        "kernel": "linear",
        "C": 10.0,
    },
}


def preset_values(name: str) -> dict[str, Any]:
    """The settings in which this preset differs from the defaults."""
    if name not in PRESETS:
        raise InputError(f"There is no preset named {name!r}; use {', '.join(PRESETS)}.")
    return PRESETS[name]
