"""The report's explanations of the pipeline and its parameters."""

from bovw.classification.recipes import planned
from bovw.classification.settings import PARAMETERS, Settings
from bovw.support.parameters import show
from bovw.support.text import counted, listed

_EXPLANATIONS = {
    "size": "Images are resized to S × S pixels, or to that area. A larger S keeps finer detail "
    "and gives more descriptors, each covering less of the object. Time grows with S².",
    "step": "The distance in pixels between the points at which SIFT is computed. Halving it gives "
    "four times as many descriptors, and so steadier statistics, at up to four times the cost.",
    "scales": "The sizes at which each grid point is described. Small patches see texture and "
    "large ones shape; several sizes let a part match when it appears larger or smaller.",
    "words": "The number of visual words in each vocabulary. With too few, unlike patches share a "
    "word. With too many, like patches are split between words and their counts are noisy.",
    "cells": "The image is divided into this many cells a side, and words are pooled in each. One "
    "cell ignores position; more record the layout but forgive less movement.",
    "kernel": "How the SVM measures likeness. Linear takes the dot product; rbf and poly bend it; "
    "chi2 and intersection compare two histograms bin by bin.",
    "C": "The price that the SVM pays for a training image inside its margin. A small C gives a "
    "wide margin that tolerates errors; a large one fits the training images closely.",
    "gamma": "The rbf kernel is exp(−gamma × squared distance). With a small gamma it acts like a "
    "linear kernel; with a large one, only very close images count as alike.",
    "degree": "The poly kernel is (dot product + 1) raised to this degree. Higher degrees give "
    "weight to combinations of more words, and can overfit few images.",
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
    describing = _auto(settings) if settings.recipe == "auto" else _flat(settings)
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


def _flat(settings: Settings) -> str:
    sift = planned(settings).channels[0].extractor.title
    colour = " Local colour statistics are encoded beside it." if settings.colour else ""
    reduced = " after PCA" if settings.dimensions else ""
    grids = listed([f"{side} × {side}" for side in settings.cells])
    region = "the whole image" if settings.cells == (1,) else f"{grids} cells"
    vocabularies = (
        "a vocabulary" if settings.vocabularies == 1 else f"{settings.vocabularies} vocabularies"
    )
    return (
        f"{sift} describes it every "
        f"{counted(settings.step, 'pixel')} at {counted(len(settings.scales), 'scale')}.{colour} "
        f"From a sample of training descriptors{reduced}, k-means learns {vocabularies} of "
        f"{counted(settings.words, 'word')}. An image becomes {_ENCODINGS[settings.encoder]} over "
        f"{region}."
    )
