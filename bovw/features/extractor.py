"""What every kind of descriptor has in common. `EXTRACTORS` lists the kinds."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, Self

import cv2
import numpy as np

from bovw.data.pictures import Preprocessing
from bovw.features import EXTRACTORS
from bovw.features.settings import DescriptorSettings
from bovw.support.parameters import Parameters


class Descriptors(NamedTuple):
    """Local descriptors (n, d), and their centres (n, 2) as x, y fractions of the picture."""

    values: np.ndarray
    positions: np.ndarray
    #: Each patch's width and height (n, 2), as fractions too. Only drawings need them.
    sizes: np.ndarray

    @classmethod
    def joined(
        cls, found: list[tuple[np.ndarray, np.ndarray]], widths: list[int], shape: tuple[int, ...]
    ) -> Self:
        """From each scale's descriptors and centres, and its patches' width, all in pixels."""
        values, centres = (
            found[0] if len(found) == 1 else map(np.concatenate, zip(*found, strict=True))
        )
        for axis, side in enumerate((shape[1], shape[0])):
            centres[:, axis] = (centres[:, axis] + 0.5) / side
        fractions = np.divide.outer(widths, shape[1::-1]).astype(np.float32)
        return cls(values, centres, fractions.repeat([len(part) for part, _ in found], axis=0))

    @classmethod
    def stacked(cls, parts: Iterable[Self]) -> Self:
        """Several sets as one."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


#: One picture's descriptors, by their extractor.
Described = Mapping["Extractor", Descriptors]


class Extractor(Parameters, ABC):
    """Describes a working image. A subclass is a `@dataclass(unsafe_hash=True)` of parameters.

    Channels whose extractors are equal share their descriptors.
    """

    #: What the report calls it.
    title: ClassVar[str] = "A local descriptor"
    needs_colour: ClassVar[bool] = False

    @property
    @abstractmethod
    def length(self) -> int:
        """Of one descriptor."""

    @abstractmethod
    def describe(self, image: np.ndarray) -> Descriptors:
        """The descriptors of a uint8 image, which is RGB if any of the extractors needs that."""

    @classmethod
    def describe_together(cls, extractors: Sequence[Self], image: np.ndarray) -> Described:
        """`describe` for each of several, for a kind whose members can share work."""
        return {extractor: extractor.describe(image) for extractor in extractors}

    def prepare(self) -> object:
        """Load whatever it needs besides its parameters, or raise InputError."""
        return None

    def mirror(self) -> np.ndarray | None:
        """The order of a descriptor's entries that describes the mirrored patch, if any does."""
        return None

    def sees(self) -> set[str]:
        """Which of "colour", "texture" and "orientation" its descriptors tell apart."""
        return {"texture", "orientation"}

    @classmethod
    def from_settings(cls, settings: DescriptorSettings) -> list[Self]:
        """Those that the flat settings stand for. A parameter takes the setting of its name."""
        return [cls(**{n: value for n, value in settings.values().items() if n in cls.rules()})]

    def encoding(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        """Where these descriptors need another encoding than the flat settings ask for."""
        return {}

    def saved(self) -> dict[str, Any]:
        """Its name and parameters, for `restored_extractor`."""
        names = {place: name for name, place in EXTRACTORS.items()}
        return {"name": names[f"{type(self).__module__}:{type(self).__name__}"], **self.values()}


def describe_all(extractors: Iterable[Extractor], image: np.ndarray) -> Described:
    """The descriptors of each extractor."""
    distinct, described = list(dict.fromkeys(extractors)), dict[Extractor, Descriptors]()
    for kind in {type(extractor) for extractor in distinct}:
        described |= kind.describe_together([e for e in distinct if type(e) is kind], image)
    return described


def restored_extractor(saved: Mapping[str, Any]) -> Extractor:
    """The extractor that was `saved`."""
    return resolve_name(EXTRACTORS[saved["name"]]).restored(saved)


def flat_extractors(settings: DescriptorSettings) -> dict[Extractor, float]:
    """The extractors that the flat settings stand for, each with its share of the vector."""
    shares: dict[Extractor, float] = {}
    for name, share in ((settings.descriptor, 1 - settings.colour), ("colour", settings.colour)):
        if name == settings.descriptor or share:
            extractors = resolve_name(EXTRACTORS[name]).from_settings(settings)
            shares |= {e: shares.get(e, 0) + share / len(extractors) for e in extractors}
    return shares


def framing_for(settings: DescriptorSettings, extractors: Iterable[Extractor]) -> Preprocessing:
    """The working image that these extractors share."""
    colour = any(extractor.needs_colour for extractor in extractors)
    return Preprocessing(settings.size, settings.shape != "square", colour)


def stretched_grey(image: np.ndarray) -> np.ndarray:
    """Grey over the full range, or a dim picture's patches would all count as blank."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
    return cv2.normalize(grey, np.empty_like(grey), 0, 255, cv2.NORM_MINMAX)


def size_in_bytes(described: Described) -> int:
    """The memory that one picture's descriptors take."""
    return sum(array.nbytes for descriptors in described.values() for array in descriptors)
