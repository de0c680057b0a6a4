"""The visual words that speak most for each class, with patches that show them."""

from collections.abc import Sequence

import cv2
import numpy as np

from bovw.classification.explain import MAP_SHAPE, channels_behind, evidence, spread
from bovw.classification.model import Model
from bovw.data.dataset import Picture
from bovw.data.pictures import colour_image
from bovw.data.pixels import resize
from bovw.encoding.channel import Evidence
from bovw.support.parallel import parallel_map

WORDS, EXAMPLES, PATCH_SIZE = 4, 3, 48
_PICTURES = 8


def telling_words(
    model: Model, pictures: Sequence[Picture], classes: Sequence[str], n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """RGB patches (classes, WORDS, EXAMPLES, size, size, 3), white where there is none to show.

    A class's words are those of one vocabulary that add most to its score on its own
    pictures. A word's examples are the patches nearest to it, each from a different picture,
    and are grey if their channel sees no colour.

    With them comes each class's mean heat map over the same pictures.
    """
    columns = model.names

    def of_class(name: str) -> tuple[np.ndarray, np.ndarray]:
        own = [picture for picture in pictures if picture.label == name][:_PICTURES]
        explained = [evidence(model, picture.source, columns.index(name)) for picture in own]
        heat = spread([part for parts in explained for part in parts], MAP_SHAPE)
        return _patches(model, own, explained), heat / max(len(own), 1)

    found = parallel_map(of_class, classes, n_jobs, "Finding telling words")
    patches, heat = map(np.array, zip(*found, strict=True))
    return patches, heat


def _patches(
    model: Model, pictures: Sequence[Picture], explained: list[list[Evidence]]
) -> np.ndarray:
    sheet = np.full((WORDS, EXAMPLES, PATCH_SIZE, PATCH_SIZE, 3), 255, np.uint8)
    if not explained:
        return sheet
    merits = [(len(part.words) > 1, _legibility(part)) for part in explained[0]]
    shown = merits.index(max(merits))
    found = [parts[shown] for parts in explained]
    centres, totals = found[0].words, np.zeros(len(found[0].words))
    for _, _, votes, amounts in found:
        totals += np.bincount(votes.words.ravel(), amounts.ravel(), len(centres))
    images = [colour_image(picture.source, 400) for picture in pictures]
    if not channels_behind(model)[shown].extractor.needs_colour:
        images = [
            cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)[..., None].repeat(3, 2) for image in images
        ]
    for row, word in enumerate(np.argsort(-totals)[: min(WORDS, (totals > 0).sum())]):
        examples = []
        for image, (patches, _, votes, amounts) in zip(images, found, strict=True):
            members = np.flatnonzero((votes.words[0] == word) & (amounts[0] > 0))
            if len(members):
                distances = np.linalg.norm(votes.points[members] - centres[word], axis=1)
                best = members[distances.argmin()]
                crop = _crop(image, patches.positions[best], patches.sizes[best])
                examples.append((distances.min(), crop))
        for place, (_, crop) in enumerate(sorted(examples, key=lambda e: e[0])[:EXAMPLES]):
            sheet[row, place] = crop
    return sheet


def _legibility(part: Evidence) -> float:
    """Highest where the votes count and the patches span an eighth of the picture.

    The smallest patches show next to nothing, and the largest no detail.
    """
    ratio = 8 * part.patches.sizes.mean() if len(part.patches.sizes) else 1
    return float(np.abs(part.amounts).sum() * min(ratio, 1 / ratio) ** 2)


def _crop(image: np.ndarray, centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    extent = np.array(image.shape[1::-1])
    left, top = np.floor((centre - size / 2).clip(0, 1) * extent).astype(int)
    right, bottom = np.ceil((centre + size / 2).clip(0, 1) * extent).astype(int)
    return resize(image[top:bottom, left:right], PATCH_SIZE, PATCH_SIZE)
