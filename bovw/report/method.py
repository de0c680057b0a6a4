"""The report's explanations of the pipeline and its parameters."""

from pathlib import PurePath

from bovw.classification.recipes import planned
from bovw.classification.settings import PARAMETERS, Settings
from bovw.support.parameters import show
from bovw.support.text import counted, listed

_EXPLANATIONS = {
    "size": "Images are resized to S × S pixels, or to that area. A larger S keeps finer detail "
    "and gives more descriptors, each covering less of the object.",
    "step": "The distance in pixels between the points at which SIFT is computed. A smaller step "
    "gives more descriptors, which take longer and overlap more.",
    "scales": "The sizes at which each grid point is described. Small patches see texture and "
    "large ones shape; several sizes let a part match when it appears larger or smaller.",
    "words": "The number of visual words in each vocabulary. Few words lump unlike patches "
    "together; many keep them apart, but leave fewer patches to count for each.",
    "cells": "The image is divided into this many cells a side, and words are pooled in each. One "
    "cell ignores position; more record the layout but forgive less movement.",
    "kernel": "How the SVM measures likeness. Linear takes the dot product; rbf and poly bend it; "
    "chi2 and intersection compare two histograms bin by bin.",
    "C": "The price that the SVM pays for a training image inside its margin. A small C gives a "
    "wide margin that tolerates errors; a large one fits the training images closely.",
    "gamma": "The rbf kernel is exp(−gamma × squared distance), so gamma sets how close two images "
    "must be to count as alike. A small gamma flattens the kernel, and so needs a larger C.",
    "degree": "The poly kernel is (dot product + 1) raised to this degree. Higher degrees give "
    "weight to combinations of more words.",
}
_ENCODINGS = {
    "histogram": "a histogram of the nearest words",
    "soft": "each word's strongest soft assignment",
    "vlad": "a VLAD vector",
    "fisher": "a Fisher vector",
}


def explanation(name: str) -> str:
    """What a parameter does."""
    return _EXPLANATIONS.get(name, f"{name}: {PARAMETERS[name].meaning}.")


def pipeline(settings: Settings) -> str:
    """The pipeline with these settings, in a paragraph."""
    square = f"{settings.size} × {settings.size} pixels"
    resized = {
        "square": square,
        "keep": f"the area of {square}, in its own proportions",
        "both": f"the area of {square}, both square and in its own proportions",
    }[settings.shape]
    describing = _RECIPES[settings.recipe](settings)
    return (
        f"Each image is resized to {resized}. {describing} One SVM a class ({settings.kernel} "
        f"kernel, C = {show(settings.C)}) separates that class from all the others, and the "
        "highest score wins."
    )


def _auto(settings: Settings) -> str:
    return (
        f"Dense SIFT describes it at {counted(len(settings.scales), 'scale')}: upright, without "
        "the sign of its gradients, and, at fewer scales, turned to each patch's own direction. "
        "Local colour statistics describe it too. Each kind of descriptor gets its own vocabulary "
        f"after PCA, and Fisher vectors are pooled into {len(planned(settings).channels)} "
        "channels, over a grid of cells or over rings, which ignore turns. Some keep what an image "
        "shares with its mirror image, and some the rest. The channels' weights are learned from "
        "the training images, by a few gradient steps on the leave-one-out loss of a "
        "least-squares SVM, and negligible channels are dropped. Where orientation counts for "
        "little, a small set also trains on turned copies, unless they cost accuracy."
    )


def _pretrained(settings: Settings) -> str:
    return (
        f"A frozen network, {PurePath(settings.backbone).name}, gives a descriptor for each patch, "
        "three quarters of the way through it and at its end. Each kind gets a vocabulary of "
        f"{counted(settings.words, 'word')}, and becomes {_ENCODINGS[settings.encoder]} and a "
        "mean; the network's own summary of the image joins them. Their weights are learned from "
        "the training images. The network may have seen images like these, or these very ones, in "
        "its own training."
    )


def _flat(settings: Settings) -> str:
    channels = planned(settings).channels
    first, last = channels[0], channels[-1]
    reduced = f", which PCA reduces to {settings.dimensions} dimensions" * bool(settings.dimensions)
    vocabularies = (
        "a vocabulary" if settings.vocabularies == 1 else f"{settings.vocabularies} vocabularies"
    )
    grid = f"every {counted(settings.step, 'pixel')} at {counted(len(settings.scales), 'scale')}"
    if settings.descriptor in ("pyramid", "unsigned"):
        grid += "; the coarse scales are read from a shrunken copy, on a sparser grid"
    if settings.descriptor == "network":
        grid = f"by the last patch tokens of {PurePath(settings.backbone).name}"
    outer = ", of which the outer ones count for less" * bool(
        settings.centre and max(settings.cells) > 2
    )
    text = (
        f"{first.extractor.title} describes it {grid}. From a sample of training "
        f"descriptors{reduced}, k-means learns {vocabularies} of "
        f"{counted(settings.words, 'word')}. An image becomes {_ENCODINGS[settings.encoder]} over "
        f"{_region(settings.cells)}{outer}."
    )
    if settings.colour and settings.descriptor != "colour":
        text += (
            " Local colour statistics are encoded likewise, with "
            f"{counted(last.encoding.words, 'word')} of their own over "
            f"{_region(last.encoding.cells)}, and carry {settings.colour:.0%} of the weight."
        )
    return text


def _region(cells: tuple[int, ...]) -> str:
    grids = listed([f"{side} × {side}" for side in cells])
    return "the whole image" if cells == (1,) else f"{grids} cells"


_RECIPES = {"flat": _flat, "auto": _auto, "pretrained": _pretrained}
