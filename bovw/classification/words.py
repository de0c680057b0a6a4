"""The visual words that speak most for each class, with patches that show them."""

from collections.abc import Sequence

import numpy as np

from bovw.classification.explain import evidence
from bovw.classification.model import Model
from bovw.data.dataset import Picture
from bovw.data.pictures import colour_image
from bovw.data.pixels import resize
from bovw.support.parallel import parallel_map

WORDS, EXAMPLES, PATCH_SIZE = 4, 3, 48
_PICTURES = 8


def telling_words(
    model: Model, pictures: Sequence[Picture], classes: Sequence[str], n_jobs: int | None
) -> np.ndarray:
    """RGB patches (classes, WORDS, EXAMPLES, size, size, 3), white where there is none to show.

    A class's words are those of the first vocabulary that add most to its score on its own
    pictures. A word's examples are the patches nearest to it, each from a different picture.
    """
    columns = [str(label) for label in model.classes]

    def of_class(name: str) -> np.ndarray:
        own = [picture for picture in pictures if picture.label == name][:_PICTURES]
        return _patches(model, own, columns.index(name))

    return np.array(list(parallel_map(of_class, classes, n_jobs, "Finding telling words")))


def _patches(model: Model, pictures: Sequence[Picture], column: int) -> np.ndarray:
    codebooks = model.vectoriser.codebooks
    # The middle band of scales: the smallest patches show next to nothing.
    channel = model.settings.bands // 2
    centres, first = codebooks[channel].coders[0].words, channel * model.settings.vocabularies
    found = [evidence(model, picture.source, column)[first] for picture in pictures]
    totals = np.zeros(len(centres))
    for _, votes, amounts in found:
        totals += np.bincount(votes.words.ravel(), amounts.ravel(), len(centres))
    images = [colour_image(picture.source, 400) for picture in pictures]
    sheet = np.full((WORDS, EXAMPLES, PATCH_SIZE, PATCH_SIZE, 3), 255, np.uint8)
    for row, word in enumerate(np.argsort(-totals)[: min(WORDS, (totals > 0).sum())]):
        examples = []
        for image, (patches, votes, amounts) in zip(images, found, strict=True):
            members = np.flatnonzero((votes.words[0] == word) & (amounts[0] > 0))
            if len(members):
                distances = np.linalg.norm(votes.points[members] - centres[word], axis=1)
                best = members[distances.argmin()]
                crop = _crop(image, patches.positions[best], patches.sizes[best])
                examples.append((distances.min(), crop))
        for place, (_, crop) in enumerate(sorted(examples, key=lambda e: e[0])[:EXAMPLES]):
            sheet[row, place] = crop
    return sheet


def _crop(image: np.ndarray, centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    extent = np.array(image.shape[1::-1])
    left, top = np.floor((centre - size / 2).clip(0, 1) * extent).astype(int)
    right, bottom = np.ceil((centre + size / 2).clip(0, 1) * extent).astype(int)
    return resize(image[top:bottom, left:right], PATCH_SIZE, PATCH_SIZE)
