"""Training pictures, read once, with their classes and their groups of near copies.

A near copy is the same view again, perhaps cropped or recompressed; see data/copies.py. A rotated
copy is an extra example that training itself may add; see weighting/rotated_copies.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from bovw.classification.channels import build_preprocessing
from bovw.classification.novelty import contrast
from bovw.classification.settings import Settings
from bovw.data.copies import Fingerprints, signature_of
from bovw.data.levels import Scale
from bovw.data.pictures import Preprocessing, Source, digests, preload
from bovw.data.scale import steady_scale, with_scale
from bovw.encoding.channel import Channel
from bovw.features.extractor import Described, describe_all
from bovw.support.cache import MEGABYTE, Cache
from bovw.support.progress import stage
from bovw.svm.checks import check_labels, check_weights

_DESCRIPTOR_BYTES = 256 * MEGABYTE


class Example(NamedTuple):
    """One training picture, or a rotated copy of it."""

    #: The picture's position among those that were read.
    number: int
    #: Its resized image or, if memory had no room for that, its file.
    source: Source
    #: The angle of a rotated copy, or 0 for an original.
    degrees: float = 0

    @property
    def key(self) -> tuple[int, float]:
        """What tells this example from the others in a cache."""
        return self.number, self.degrees


def descriptor_cache() -> Cache:
    """An empty cache for `TrainingSet.descriptors`."""
    return Cache(_DESCRIPTOR_BYTES)


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """N labelled examples. Any rotated copies come last, in the order of their originals."""

    preprocessing: Preprocessing
    examples: Sequence[Example]
    #: The sorted labels (M,), and each example's position among them (N,).
    classes: np.ndarray
    targets: np.ndarray
    #: How much each example's error counts (N,).
    weights: np.ndarray
    #: A number for each example (N,), which its copies and near copies share.
    groups: np.ndarray
    #: Descriptors that a later stage will need again. Other channels need a new cache.
    descriptors: Cache = field(default_factory=descriptor_cache)

    # The model keeps the fields below, to recognise repeated and unknown pictures later.
    fingerprints: Fingerprints = field(default_factory=Fingerprints.none)
    #: The `contrast` of the flattest picture.
    least_contrast: float = 0.0
    #: The range of pixel values that pictures of more than 8 bits share, if any; see data/scale.py.
    usual_scale: Scale | None = None

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def labels(self) -> np.ndarray:
        """Each example's label (N,)."""
        return self.classes[self.targets]

    @property
    def n_originals(self) -> int:
        """How many of the examples are originals, not rotated copies."""
        return sum(1 for example in self.examples if example.degrees == 0)

    @property
    def class_sizes(self) -> list[int]:
        """How many pictures each class has, without rotated copies."""
        return np.bincount(self.targets[: self.n_originals]).tolist()

    def image(self, row: int) -> np.ndarray:
        """The resized image of one example, rotated if it is a rotated copy."""
        example = self.examples[row]
        image = self.preprocessing.image(example.source)
        if example.degrees == 0:
            return image
        height, width = image.shape[:2]
        centre = (width - 1) / 2, (height - 1) / 2
        rotation = cv2.getRotationMatrix2D(centre, example.degrees, 1)
        return cv2.warpAffine(image, rotation, (width, height))

    def describe(self, row: int, channels: Sequence[Channel]) -> Described:
        """Compute one example's local descriptors, such as dense SIFT, for these channels."""
        return describe_all([channel.extractor for channel in channels], self.image(row))

    def describe_and_keep(self, row: int, channels: Sequence[Channel]) -> Described:
        """One example's descriptors, which stay in the cache if it has room."""
        return self.descriptors.get(self.examples[row].key, lambda: self.describe(row, channels))

    def subset(self, rows: np.ndarray) -> Self:
        """The examples at these positions."""
        return replace(
            self,
            examples=[self.examples[row] for row in rows],
            targets=self.targets[rows],
            weights=self.weights[rows],
            groups=self.groups[rows],
        )


def read_training_set(
    sources: Sequence[Source],
    labels: ArrayLike,
    settings: Settings,
    n_jobs: int | None = None,
    sample_weight: ArrayLike | None = None,
) -> TrainingSet:
    """Decode and resize the pictures. Those of weight 0 are left out.

    Each picture is a group of its own until `group_near_copies` has been called.
    """
    preprocessing = build_preprocessing(settings)
    classes, targets = check_labels(labels, len(sources), settings.kernel)
    weights = check_weights(sample_weight, targets)
    kept = np.flatnonzero(weights)
    sources = [sources[row] for row in kept.tolist()]
    targets = targets[kept]

    def measure(image: np.ndarray) -> tuple[np.ndarray, float]:
        """A hash that is similar in near copies, and the image's contrast."""
        return signature_of(image), contrast(image)

    # Pictures of more than 8 bits may need one shared mapping to 256 greys.
    preprocessing = with_scale(preprocessing, sources, targets, n_jobs)
    images, measures = preload(sources, preprocessing, n_jobs, "Reading pictures", measure)
    signatures, contrasts = zip(*measures, strict=True)
    hashes = np.array(digests(sources, n_jobs), np.uint64)
    return TrainingSet(
        preprocessing=preprocessing,
        examples=[Example(number, image) for number, image in enumerate(images)],
        classes=classes,
        targets=targets,
        weights=weights[kept],
        groups=np.arange(len(sources)),
        fingerprints=Fingerprints(hashes, np.array(signatures)),
        least_contrast=min(contrasts),
        usual_scale=steady_scale(sources, n_jobs) if len(classes) == 1 else preprocessing.scale,
    )


def group_near_copies(pictures: TrainingSet, n_jobs: int | None = None) -> TrainingSet:
    """Find copies and near copies, which every cross-validation must keep in one fold."""
    with stage("Looking for near copies"):
        return replace(pictures, groups=pictures.fingerprints.groups(pictures.targets, n_jobs))


def first_of_each_group(groups: np.ndarray) -> np.ndarray:
    """The position of one example from each group of near copies."""
    return np.unique(groups, return_index=True)[1]
