"""The report's explanations of the pipeline and its settings."""

from bovw.classification.settings import PARAMETERS, Settings, recipe_of
from bovw.support.parameters import show

#: The settings that the default sweep tunes get more than their line of help.
_EXPLANATIONS = {
    "size": (
        "Pictures are resized to S × S pixels, or to that area. A larger S keeps finer detail and "
        "gives more descriptors, each covering less of the object."
    ),
    "step": (
        "The distance in pixels between the points at which SIFT is computed. A smaller step gives "
        "more descriptors, which take longer and overlap more."
    ),
    "scales": (
        "The sizes at which each grid point is described. Small patches see texture and large ones "
        "shape; several sizes let a part match when it appears larger or smaller."
    ),
    "words": (
        "The number of visual words in each vocabulary. Few words lump unlike patches together; "
        "many keep them apart, but leave fewer patches to count for each."
    ),
    "cells": (
        "The picture is divided into this many cells a side, and words are pooled in each. One "
        "cell ignores position; more record the layout but forgive less movement."
    ),
    "kernel": (
        "How the SVM measures similarity. Linear takes the dot product; rbf and poly bend it; chi2 "
        "and intersection compare two histograms bin by bin."
    ),
    "C": (
        "The price that the SVM pays for a training picture inside its margin. A small C gives a "
        "wide margin that tolerates errors; a large one fits the training pictures closely."
    ),
    "gamma": (
        "The rbf kernel is exp(−gamma × squared distance), so gamma sets how close two pictures "
        "must be to count as alike. A small gamma flattens the kernel, and so needs a larger C."
    ),
    "degree": (
        "The poly kernel is (dot product + 1) raised to this degree. Higher degrees give weight to "
        "combinations of more words."
    ),
}


def explanation(name: str) -> str:
    """A sentence or two on what the setting of this name does."""
    return _EXPLANATIONS.get(name, f"{name}: {PARAMETERS[name].meaning}.")


def pipeline(settings: Settings) -> str:
    """A paragraph on how a model with these settings classifies a picture."""
    square = f"{settings.size} × {settings.size} pixels"
    size_by_shape = {
        "square": square,
        "keep": f"the area of {square}, in its own proportions",
        "both": f"the area of {square}, both square and in its own proportions",
    }
    return (
        f"Each picture is resized to {size_by_shape[settings.shape]}. "
        f"{recipe_of(settings).in_words(settings)} One SVM a class ({settings.kernel} kernel, "
        f"C = {show(settings.C)}) separates that class from all the others, and the highest score "
        "wins."
    )
