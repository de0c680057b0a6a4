"""Finding the visual words that add most to each class's score, and patches that show them.

Each patch of a picture votes for visual words, and each vote adds an amount to a class's score.
explain.py works those amounts out. Its result, a picture's evidence, is a list of parts: one
`Evidence` for each of the model's vocabularies.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from bovw.classification.explain import MAP_SHAPE, evidence, evidence_channels, evidence_map
from bovw.classification.model import Model
from bovw.data.dataset import Picture
from bovw.data.pictures import colour_image
from bovw.data.pixels import resize
from bovw.encoding.evidence import Evidence
from bovw.support.parallel import parallel_map

#: A class is shown by this many words, and a word by this many patches of this many pixels a side.
WORDS = 4
EXAMPLES = 3
PATCH_SIZE = 48
#: This many of a class's pictures are searched, and patches are cut from copies of this size.
_PICTURES_PER_CLASS = 8
_PICTURE_SIZE = 400
#: Patches that span this share of a picture show best. Smaller ones show next to nothing, and
#: larger ones no detail.
_BEST_SPAN = 1 / 8


def telling_words(
    model: Model, pictures: Sequence[Picture], classes: Sequence[str], n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Example patches of each class's most telling words, and each class's mean heat map.

    A class's words are those of one vocabulary that add most to its score on its own pictures. A
    word's examples are the patches nearest to it, each from a different picture.

    The patches (M, WORDS, EXAMPLES, PATCH_SIZE, PATCH_SIZE, 3) are RGB. They are grey if their
    channel sees no colour, and white where there is none to show. The maps are (M, *MAP_SHAPE).
    """

    def examine(name: str) -> tuple[np.ndarray, np.ndarray]:
        members = [picture for picture in pictures if picture.label == name][:_PICTURES_PER_CLASS]
        column = model.names.index(name)
        by_picture = [evidence(model, picture.source, column) for picture in members]
        total_heat = evidence_map([part for parts in by_picture for part in parts], MAP_SHAPE)
        return _example_patches(model, members, by_picture), total_heat / max(len(members), 1)

    by_class = parallel_map(examine, classes, n_jobs, "Finding telling words")
    patches, heat_maps = zip(*by_class, strict=True)
    return np.array(patches), np.array(heat_maps)


def _example_patches(
    model: Model, pictures: Sequence[Picture], by_picture: list[list[Evidence]]
) -> np.ndarray:
    """The patches that show one class's words, given the evidence in each of its pictures."""
    sheet = np.full((WORDS, EXAMPLES, PATCH_SIZE, PATCH_SIZE, 3), 255, np.uint8)
    if not pictures:
        return sheet
    vocabulary = _vocabulary_to_show(by_picture[0])
    parts = [all_parts[vocabulary] for all_parts in by_picture]
    images = [colour_image(picture.source, _PICTURE_SIZE) for picture in pictures]
    if not evidence_channels(model)[vocabulary].extractor.needs_colour:
        images = [_in_grey(image) for image in images]
    for row, word in enumerate(_strongest_words(parts)):
        for column, patch in enumerate(_nearest_patches(word, images, parts)):
            sheet[row, column] = patch
    return sheet


def _vocabulary_to_show(parts: list[Evidence]) -> int:
    """The number of the most legible vocabulary. One with a single word is the last resort."""
    merits = [(len(part.words) > 1, _legibility(part)) for part in parts]
    return merits.index(max(merits))


def _legibility(part: Evidence) -> float:
    """How much a vocabulary's votes count, discounted if its patches are too small or too large."""
    if not len(part.patches.sizes):
        return 0.0
    ratio = part.patches.sizes.mean() / _BEST_SPAN
    discount = min(ratio, 1 / ratio) ** 2  # 1 at the best span, and 1/4 at half or twice that
    return float(np.abs(part.amounts).sum() * discount)


def _strongest_words(parts: list[Evidence]) -> np.ndarray:
    """The numbers of the words that add most to the score over these pictures, strongest first."""
    n_words = len(parts[0].words)
    totals = np.zeros(n_words)
    for part in parts:
        totals += np.bincount(part.votes.words.ravel(), part.amounts.ravel(), n_words)
    strongest = np.argsort(-totals)[:WORDS]
    return strongest[totals[strongest] > 0]


def _nearest_patches(
    word: int, images: list[np.ndarray], parts: list[Evidence]
) -> list[np.ndarray]:
    """The patches nearest to a word that add to the score, with at most one from each image."""
    candidates = []
    for image, part in zip(images, parts, strict=True):
        # Row 0 has each patch's first vote.
        voters = np.flatnonzero((part.votes.words[0] == word) & (part.amounts[0] > 0))
        if len(voters):
            distances = np.linalg.norm(part.votes.points[voters] - part.words[word], axis=1)
            nearest = voters[distances.argmin()]
            patch = _crop(image, part.patches.positions[nearest], part.patches.sizes[nearest])
            candidates.append((distances.min(), patch))
    candidates.sort(key=lambda candidate: candidate[0])
    return [patch for _, patch in candidates[:EXAMPLES]]


def _in_grey(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def _crop(image: np.ndarray, centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Cut out the patch with this centre and size, which are x, y fractions of the image."""
    height, width = image.shape[:2]
    left, top = np.floor((centre - size / 2).clip(0, 1) * (width, height)).astype(int)
    right, bottom = np.ceil((centre + size / 2).clip(0, 1) * (width, height)).astype(int)
    return resize(image[top:bottom, left:right], PATCH_SIZE, PATCH_SIZE)
