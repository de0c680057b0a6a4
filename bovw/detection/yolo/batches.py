"""Training batches, prepared on worker threads while the network trains."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.boxes import sides
from bovw.detection.mirroring import Twins, shows_a_twin
from bovw.detection.yolo.letterbox import Letterbox
from bovw.detection.yolo.loss import NO_CLASS, Truth
from bovw.detection.yolo.settings import YoloSettings

Batch = tuple[np.ndarray, list[Truth]]


@dataclass
class Batches:
    """A batch depends on its number and the seed alone, so a resumed run sees the same ones."""

    scenes: Sequence[Scene]
    names: list[str]
    settings: YoloSettings
    #: Scenes that show one of these classes are not mirrored.
    twins: Twins = field(default_factory=list)

    def __getitem__(self, number: int) -> Batch:
        seed = self.settings.seed
        count = len(self.scenes)
        views = []
        for turn in range(number * self.settings.batch, (number + 1) * self.settings.batch):
            scene = self.scenes[_order(seed, turn // count, count)[turn % count]]
            views.append(self._view(scene, np.random.default_rng([seed, 1, turn])))
        return np.array([square for square, _ in views]), [truth for _, truth in views]

    def _view(self, scene: Scene, rng: np.random.Generator) -> tuple[np.ndarray, Truth]:
        settings = self.settings
        image = read_image(scene.path, colour=True)
        frame = Letterbox.of(image, settings.size)
        if settings.augment:
            zoom = np.exp(rng.uniform(-0.35, 0.35) + rng.uniform(-0.1, 0.1, 2))
            frame = Letterbox.of(image, settings.size, zoom, rng.random(2))
        square, whole = frame.square(image), frame.to_square(scene.boxes)
        boxes = whole.clip(0, 1)
        visible = sides(boxes).prod(axis=1) / sides(whole).prod(axis=1)
        indices = [NO_CLASS if o.difficult else self.names.index(o.label) for o in scene.objects]
        classes = np.where(visible < 0.3, NO_CLASS, np.array(indices, int))
        if settings.augment:
            square = _recoloured(square, rng)
            may_mirror = settings.mirror != "none" and not shows_a_twin(scene, self.twins)
            if may_mirror and rng.random() < 0.5:
                square = square[:, ::-1]
                boxes[:, [2, 0]] = 1 - boxes[:, [0, 2]]
        return square, Truth(boxes[visible > 0], classes[visible > 0])

    def prepared(self, numbers: range, workers: int) -> Iterator[Batch]:
        """These batches in order, with each worker a few ahead."""
        with ThreadPoolExecutor(workers) as pool:
            yield from pool.map(self.__getitem__, numbers, buffersize=2 * workers)


@lru_cache(maxsize=1)
def _order(seed: int, number: int, count: int) -> np.ndarray:
    """The scenes' order in the pass with this number."""
    return np.random.default_rng([seed, 0, number]).permutation(count)


def _recoloured(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With other brightness, contrast and saturation."""
    gain, saturation = np.exp(rng.uniform(-0.3, 0.3, 2))
    mixing = gain * (saturation * np.eye(3) + (1 - saturation) / 3)
    offset = np.full(3, 128 * (1 - gain) + rng.uniform(-25, 25))
    return cv2.transform(image, np.column_stack([mixing, offset]))
