"""Generated pictures, and settings that are quick on them."""

import io
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageEnhance
from pypdf import PdfReader

from bovw import BovwClassifier
from bovw.classification.channels import build_channels, build_preprocessing
from bovw.encoding.learning import draw_samples, join_samples, learn_vocabularies
from bovw.encoding.vectoriser import Vectoriser
from bovw.support.parameters import show
from bovw.support.progress import shown_by
from bovw.tuning.validator import open_validator

ROOT = Path(__file__).resolve().parent.parent
SMALL = {"size": 48, "step": 4, "scales": (4, 8), "words": 12, "cells": (2,), "sample": 2000}
SET_SMALL = ["--preset=default", *(f"--set={n}={show(value)}" for n, value in SMALL.items())]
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


def write_carts(folder, count, seed, names=("cart",)):
    """Scenes with YOLO labels. Three in four show a cart that faces either way, or else a tent."""
    folder.mkdir(parents=True)
    (folder / "classes.txt").write_text("\n".join(names))
    rng = np.random.default_rng(seed)
    for number in range(count):
        image = np.dstack([texture(100 * seed + number, 130, 170) // 3 + 110] * 3)
        label, kind = "", number % len(names)
        if number % 4:
            shape = np.zeros((60, 90), np.uint8)
            if kind:
                cv2.fillPoly(shape, [np.array([[2, 58], [45, 2], [88, 58]])], 255)
            else:
                cv2.fillPoly(shape, [np.array([[2, 2], [88, 22], [88, 34], [2, 34]])], 255)
                for x in rng.integers((14, 68), (23, 77)):
                    cv2.circle(shape, (int(x), 46), 11, 255, 3)
            width = int(rng.integers(76, 110))
            shape = cv2.resize(
                shape[:, :: rng.choice([-1, 1])].copy(), (width, height := width * 2 // 3)
            )
            x, y = rng.integers(4, (166 - width, 126 - height))
            image[y : y + height, x : x + width][shape > 127] = (20, 20, 60 + 120 * kind)
            box = np.divide([x + width / 2, y + height / 2, width, height], [170, 130] * 2)
            label = " ".join(map(str, [kind, *box]))
        cv2.imwrite(str(folder / f"{number:03}.png"), image)
        (folder / f"{number:03}.txt").write_text(label)


@contextmanager
def interrupted_at(title):
    """Press Ctrl-C when a stage with this title begins."""

    @contextmanager
    def display(name, steps):
        if name.startswith(title):
            raise KeyboardInterrupt
        yield lambda done: None

    with shown_by(display), pytest.raises(KeyboardInterrupt):
        yield


def scene(seed, height=160, width=160):
    """A grey picture with details of every size, as a photograph has."""
    rng = np.random.default_rng(seed)
    layers = [
        blur * cv2.GaussianBlur(rng.standard_normal((height, width), np.float32), (0, 0), blur)
        for blur in (2, 4, 8)
    ]
    return cv2.normalize(sum(layers), None, 0, 210, cv2.NORM_MINMAX).astype(np.uint8)


def spoil_header(fixture, place, value, path):
    """Copy a fixture, with `value` at this place of its header, such as "templates 0 bias"."""
    with np.load(ROOT / "tests/fixtures" / fixture) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    *outer, last = (int(key) if key.isdigit() else key for key in place.split())
    entry = header
    for key in outer:
        entry = entry[key]
    entry[last] = value
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with open(path, "wb") as file:
        np.savez(file, **arrays)


def learned_vectoriser(preprocessing, channels, pictures):
    """A vectoriser whose vocabularies come from these pictures, of which there are few."""
    blank = Vectoriser(preprocessing, channels, {})
    samples = join_samples(
        draw_samples(blank.describe(picture), channels, row, len(pictures))
        for row, picture in enumerate(pictures)
    )
    return Vectoriser(preprocessing, channels, learn_vocabularies(samples, channels))


def vectoriser_for(settings, pictures):
    return learned_vectoriser(build_preprocessing(settings), build_channels(settings), pictures)


def validated(pictures, candidates, n_jobs, folds=5, repeats=5):
    """A trial for each of the settings."""
    with open_validator(pictures, folds, repeats, n_jobs=n_jobs) as validator:
        return validator.trials(candidates, "Validating")


QUICK_AUTO = {"size": 64, "scales": (2, 3, 4, 6, 8), "step": 4, "words": 8, "sample": 3000}


def auto(pictures, labels, **changes):
    return BovwClassifier.from_preset("auto", **QUICK_AUTO | changes).fit(pictures, labels)


def rotated(image, angle):
    return cv2.warpAffine(
        image, cv2.getRotationMatrix2D((32, 32), angle, 1), (64, 64), borderMode=2
    )


def glyph(text, seed, angle=0):
    rng, image = np.random.default_rng(seed), texture(seed, 64, 64) // 3 + 150
    place = rng.integers((14, 44), (22, 52)).tolist()
    cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(1.3, 1.6), 0, 3)
    return rotated(image, angle)


def start_bovw(*arguments, flags=()):
    command = [sys.executable, *flags, "-m", "bovw", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=environment)


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)


def fold_errors(tuning):
    return [trial.fold_errors.tolist() for curve in tuning.curves for trial in curve.trials]


def counting(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(1) or function(*a, **k))
    return calls


def write_picture(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def report_text(path="reports/report.pdf"):
    """A PDF's words, with one space between each two."""
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


#: Each kernel as scikit-learn's SVC takes it.
REFERENCE_KERNELS = {
    "linear": "linear",
    "rbf": "rbf",
    "poly": "poly",
    "chi2": lambda a, b: (2 * a[:, None] * b / (a[:, None] + b + 1e-30)).sum(axis=2),
    "intersection": lambda a, b: np.minimum(a[:, None], b).sum(axis=2),
}


def blobs(sizes, width=8, spread=0.3, seed=0):
    centres = np.random.default_rng(0).random((len(sizes), width))
    targets = np.arange(len(sizes)).repeat(sizes)
    noise = np.random.default_rng(seed + 1).normal(0, spread, (len(targets), width))
    return np.maximum(centres[targets] + noise, 0), targets


def cloud(count, width=6, seed=0):
    return np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32)


def augmented(pixels, seed):
    """Mirrored or turned on its side, tilted, cropped, relit and recompressed."""
    rng, picture, file = np.random.default_rng(seed), Image.fromarray(pixels), io.BytesIO()
    picture = picture.transpose(int(rng.integers(7))).rotate(rng.uniform(-8, 8), Image.BILINEAR)
    corner = rng.uniform(0, 0.1, 2)
    picture = picture.crop(tuple(np.r_[corner, corner + 0.9] * np.tile(picture.size, 2)))
    ImageEnhance.Brightness(picture).enhance(rng.uniform(0.7, 1.2)).save(file, "JPEG", quality=50)
    return np.array(Image.open(file))
