"""Generated pictures, and settings that are quick on them."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from bovw.parameters import show

ROOT = Path(__file__).resolve().parent.parent
SMALL = {"size": 48, "step": 4, "scales": (4, 8), "words": 12, "cells": (2,), "sample": 2000}
SET_SMALL = [f"--set={name}={show(value)}" for name, value in SMALL.items()]
SHAPES = ["cross", "ring", "square"]


def draw(shape, seed, noise=6):
    """A dark shape (0, 1 or 2) on a light, noisy RGB background of 60 × 72 pixels."""
    rng = np.random.default_rng([shape, seed])
    image = np.full((60, 72, 3), 225, np.uint8)
    (x, y), r, ink = rng.integers(27, 37, 2).tolist(), int(rng.integers(15, 22)), (90, 20, 20)
    if shape == 0:
        cv2.drawMarker(image, (x, y), ink, cv2.MARKER_TILTED_CROSS, 2 * r, 4)
    elif shape == 1:
        cv2.circle(image, (x, y), r, ink, 4)
    else:
        cv2.rectangle(image, (x - r, y - r), (x + r, y + r), ink, 4)
    return np.clip(image + rng.normal(0, noise, image.shape), 0, 255).astype(np.uint8)


def drawings(count, first=0, noise=6):
    """`count` pictures of each shape, and their labels."""
    seeds = range(first, first + count)
    images = [draw(shape, seed, noise) for shape in range(3) for seed in seeds]
    return images, np.repeat(SHAPES, count)


def write_classes(root, names=SHAPES, count=12, first=0, noise=6):
    for index, name in enumerate(names):
        (root / name).mkdir(parents=True)
        for number in range(first, first + count):
            picture = draw(index % 3, 1000 * (index // 3) + number, noise)
            Image.fromarray(picture).save(root / name / f"{number:03}.png")
    return root


def texture(seed, height=64, width=80):
    """A grey picture with gradients in every direction."""
    noise = np.random.default_rng(seed).random((height, width), np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), 2)
    return cv2.normalize(smooth, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
