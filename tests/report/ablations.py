"""A made-up ablation study."""

import numpy as np

from bovw.classification.settings import Settings
from bovw.tuning.ablation import Ablation
from bovw.tuning.outcome import Trial


def mixed_ablation():
    """A study in which cells help, scales make no clear difference, and colour hurts."""
    noise = np.array([[0.05, -0.05, 0.05, -0.05]])
    errors = {
        "textbook": 0.4 + noise,
        "cells": 0.2 + noise,
        "scales": 0.19 - noise,
        "colour": 0.3 - noise,
    }
    return Ablation({name: Trial(Settings(), own) for name, own in errors.items()}, 20)
