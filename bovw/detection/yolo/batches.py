"""Training batches, prepared on worker threads while the network trains.

Each scene is fitted into a square (`letterbox.py`). To augment it is to zoom, shift, recolour and
mirror it at random, so that the network never sees quite the same picture twice.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.boxes import areas
from bovw.detection.mirroring import MirrorPairs, shows_a_paired_class
from bovw.detection.yolo.letterbox import Letterbox
from bovw.detection.yolo.loss import NO_CLASS, GroundTruth
from bovw.detection.yolo.settings import YoloSettings

#: Uint8 squares (pictures, side, side, 3), and the objects in each.
Batch = tuple[np.ndarray, list[GroundTruth]]

#: Augmentation zooms by a factor of up to exp(±_ZOOM), and each axis by up to exp(±_STRETCH) more.
_ZOOM = 0.35
_STRETCH = 0.1
#: An object of which less than this share stays inside the square is ignored by the loss.
_LEAST_VISIBLE = 0.3


@dataclass
class Batches:
    """A run's batches. Each depends on its number and the seed alone, so a run can resume."""

    scenes: Sequence[Scene]
    names: list[str]
    settings: YoloSettings
    #: Classes such as "turn left" and "turn right". Scenes that show one are not mirrored.
    mirror_pairs: MirrorPairs = field(default_factory=list)

    def __getitem__(self, number: int) -> Batch:
        seed = self.settings.seed
        count = len(self.scenes)
        squares = []
        truths = []
        for turn in range(number * self.settings.batch, (number + 1) * self.settings.batch):
            epoch, position = divmod(turn, count)
            scene = self.scenes[_order(seed, epoch, count)[position]]
            square, truth = self._augmented(scene, np.random.default_rng([seed, 1, turn]))
            squares.append(square)
            truths.append(truth)
        return np.array(squares), truths

    def _augmented(self, scene: Scene, rng: np.random.Generator) -> tuple[np.ndarray, GroundTruth]:
        """Fit a scene into the square, with random changes if the settings ask for them."""
        settings = self.settings
        image = read_image(scene.path, colour=True)
        letterbox = Letterbox.of(image, settings.size)
        if settings.augment:
            zoom = np.exp(rng.uniform(-_ZOOM, _ZOOM) + rng.uniform(-_STRETCH, _STRETCH, 2))
            letterbox = Letterbox.of(image, settings.size, zoom, rng.random(2))
        square = letterbox.square(image)
        unclipped = letterbox.to_square(scene.boxes)
        boxes = unclipped.clip(0, 1)
        visible = areas(boxes) / areas(unclipped)
        indices = [NO_CLASS if o.difficult else self.names.index(o.label) for o in scene.objects]
        classes = np.where(visible < _LEAST_VISIBLE, NO_CLASS, np.array(indices, int))
        if settings.augment:
            square = _recoloured(square, rng)
            is_paired = shows_a_paired_class(scene, self.mirror_pairs)
            may_mirror = settings.mirror != "none" and not is_paired
            if may_mirror and rng.random() < 0.5:
                square = square[:, ::-1]
                boxes[:, [2, 0]] = 1 - boxes[:, [0, 2]]  # left and right change places
        return square, GroundTruth(boxes[visible > 0], classes[visible > 0])

    def prepared(self, numbers: range, workers: int) -> Iterator[Batch]:
        """Give the batches with these numbers in order, while each worker prepares a few more."""
        with ThreadPoolExecutor(workers) as pool:
            yield from pool.map(self.__getitem__, numbers, buffersize=2 * workers)


@lru_cache(maxsize=1)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    """The scenes' order in one pass over them."""
    return np.random.default_rng([seed, 0, epoch]).permutation(count)


def _recoloured(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Change an image's brightness, contrast and saturation at random."""
    gain, saturation = np.exp(rng.uniform(-0.3, 0.3, 2))
    # Each pixel becomes mixing @ RGB + offset. `mixing` blends a colour with its grey, and `offset`
    # centres the change of contrast on mid-grey before it shifts the brightness.
    mixing = gain * (saturation * np.eye(3) + (1 - saturation) / 3)
    offset = np.full(3, 128 * (1 - gain) + rng.uniform(-25, 25))
    return cv2.transform(image, np.column_stack([mixing, offset]))
