"""Every parameter of the classifier, grouped by the stage that reads it.

The command line, sweeps, model files and the scikit-learn estimators all use these declarations.
They import no scikit-learn, which takes longer to load than a prediction takes to run.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any, TypeVar

from bovw.support.errors import InputError
from bovw.support.parameters import Parameter, parameter

MAX_VECTOR_LENGTH = 10_000_000
#: These encoders keep 1 or 2 numbers a dimension for each word, so they need far fewer words.
MOMENTS, FEW_WORDS = {"vlad": 1, "fisher": 2}, 32
#: The grid that courses use with `cv2.SIFT`, which is too slow for the default one.
CLASSIC_GRID: dict[str, Any] = {"step": 10, "scales": (4, 8, 12, 16)}


@dataclass(kw_only=True, eq=False)
class DescriptorSettings:
    """From a picture to local descriptors."""

    size: int = parameter(256, "S: images are resized to S x S pixels", 8, 2048)
    shape: str = parameter(
        "square",
        "stretch to a square, keep the aspect ratio at the same area, or describe both",
        choices=("square", "keep", "both"),
    )
    descriptor: str = parameter(
        "dense", "this package's dense SIFT, or cv2.SIFT on a grid", choices=("dense", "opencv")
    )
    step: int = parameter(4, "pixels between grid points", 1, 2048)
    scales: tuple[int, ...] = parameter(
        (4, 6, 8), "SIFT cell sizes in pixels (keypoint sizes with opencv)", 1, 512
    )
    bands: int = parameter(1, "groups of neighbouring scales, each encoded apart", 1, 16)
    colour: float = parameter(0.0, "share of the vector given to colour descriptors", 0, 1)


@dataclass(kw_only=True, eq=False)
class VocabularySettings:
    """What is learned from a sample of training descriptors."""

    encoder: str = parameter(
        "histogram",
        "word counts, soft assignment with max pooling, VLAD or Fisher vectors",
        choices=("histogram", "soft", "vlad", "fisher"),
    )
    words: int = parameter(
        1000,
        f"K: visual words in each vocabulary; unless set, {FEW_WORDS} for vlad and fisher",
        1,
        1_000_000,
        start_unset=True,
    )
    vocabularies: int = parameter(2, "vocabularies, each on its share of the dimensions", 1, 16)
    root: bool = parameter(False, "take the square root of descriptors (RootSIFT)")
    dimensions: int = parameter(64, "PCA dimensions; 0 leaves descriptors as they are", 0, 4096)
    search: str = parameter(
        "tree", "two-level k-means and word search, or exact", choices=("tree", "exact")
    )
    sample: int = parameter(50_000, "most descriptors that a vocabulary learns from", 1, 5_000_000)
    seed: int = parameter(0, "random seed of the sample and of k-means", 0, 2**32 - 1)


@dataclass(kw_only=True, eq=False)
class PoolingSettings:
    """From the words of one picture to its vector."""

    cells: tuple[int, ...] = parameter(
        (6,), "spatial cells a side; 1 is the whole image, several make a pyramid", 1, 32
    )
    power: float = parameter(0.5, "exponent that damps large entries of the vector", 0.05, 1)
    word_norm: float = parameter(
        0.5, "vlad and fisher: how fully each word's block is normalised", 0, 1
    )
    centre: float = parameter(0.4, "how much less the outer cells count; 0 for equal", 0, 10)


@dataclass(kw_only=True, eq=False)
class SvmSettings:
    """From vectors to classes."""

    kernel: str = parameter(
        "linear", "the SVM's kernel", choices=("linear", "rbf", "poly", "chi2", "intersection")
    )
    C: float = parameter(10.0, "the SVM's cost of a training error", 1e-6, 1e6)
    gamma: float = parameter(0.1, "how narrow the rbf kernel is", 1e-12, 1e6)
    degree: int = parameter(2, "degree of the poly kernel", 1, 10)


@dataclass(kw_only=True, eq=False)
class EncoderSettings(PoolingSettings, VocabularySettings):
    """From descriptors to a vector."""


@dataclass(kw_only=True, eq=False)
class Settings(SvmSettings, EncoderSettings, DescriptorSettings):
    """The whole pipeline."""


PARAMETERS: dict[str, Parameter] = {f.name: f.metadata["parameter"] for f in fields(Settings)}

_SPELLINGS = {name.lower(): name for name in PARAMETERS} | {
    "s": "size",
    "k": "words",
    "color": "colour",
    "center": "centre",
}

Group = TypeVar("Group")


def parameter_name(spelling: str) -> str:
    """The declared name for what the user wrote, such as `words` for `K`."""
    key = spelling.strip().lower().replace("-", "_")
    if key in _SPELLINGS:
        return _SPELLINGS[key]
    close = get_close_matches(key, _SPELLINGS, n=1)
    hint = f"did you mean {_SPELLINGS[close[0]]}?" if close else "`bovw settings` lists them."
    raise InputError(f"There is no setting named {spelling!r}; {hint}")


def check_value(name: str, value: Any) -> Any:
    """`value` in the parameter's own type, if it is allowed."""
    return PARAMETERS[name].check(name, value)


def values(settings: object, group: type = Settings) -> dict[str, Any]:
    """The checked values that `settings` has for the parameters of `group`."""
    given = {field.name: getattr(settings, field.name) for field in fields(group)}
    if given.get("words", 0) is None:
        given["words"] = FEW_WORDS if given["encoder"] in MOMENTS else PARAMETERS["words"].default
    return {name: check_value(name, value) for name, value in given.items()}


def checked(settings: object, group: type[Group]) -> Group:
    """A copy of `group`'s part of `settings`, whose values are allowed and fit together."""
    copy = group(**values(settings, group))
    if isinstance(copy, DescriptorSettings):
        _check_descriptors(copy)
    if isinstance(copy, EncoderSettings):
        _check_encoder(copy)
    if isinstance(copy, Settings):
        _check_kernel(copy)
    return copy


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """A checked copy of `settings` with some values replaced.

    Unless they are given too, the grid follows a change to OpenCV's SIFT, and K one of encoder.
    """
    named = {parameter_name(name): value for name, value in changes.items()}
    if named.get("descriptor") == "opencv" != settings.descriptor:
        named = CLASSIC_GRID | named
    if (named.get("encoder", settings.encoder) in MOMENTS) != (settings.encoder in MOMENTS):
        named.setdefault("words", None)
    copy = checked(Settings(**values(settings) | named), Settings)
    check_length(copy)
    return copy


def _check_descriptors(settings: DescriptorSettings) -> None:
    largest = max(settings.scales)
    needed = 3 * largest + 1 if settings.descriptor == "dense" else largest
    if settings.size < needed:
        raise InputError(
            f"S (size) = {settings.size} is too small for the largest scale, {largest}; "
            f"raise size to {needed} or more, or use smaller scales."
        )
    if settings.bands > len(settings.scales):
        raise InputError(
            f"{settings.bands} bands need as many scales, not {len(settings.scales)}; lower bands."
        )


def _check_encoder(settings: EncoderSettings) -> None:
    if settings.words > settings.sample:
        raise InputError(
            f"K (words) = {settings.words} is above the {settings.sample} descriptors that k-means "
            "samples; lower words or raise sample."
        )


def check_length(settings: Settings, n_sift: int | None = None) -> None:
    """Refuse to train on vectors that are too long, counting every channel."""
    n_sift = n_sift or settings.bands * (2 if settings.shape == "both" else 1)
    moments = MOMENTS.get(settings.encoder, 0)
    per_word = moments * min(settings.dimensions or 128, 128) or settings.vocabularies
    length = n_sift * settings.words * per_word * sum(side * side for side in settings.cells)
    if settings.colour:
        length += settings.words * (moments * 32 or 1) * min(2, *settings.cells) ** 2
    if length > MAX_VECTOR_LENGTH:
        raise InputError(
            f"These settings give {length:,} numbers an image, over the limit of "
            f"{MAX_VECTOR_LENGTH:,}; lower words, cells or bands."
        )


def _check_kernel(settings: Settings) -> None:
    if settings.kernel in ("chi2", "intersection") and settings.encoder in MOMENTS:
        raise InputError(
            f"The {settings.kernel} kernel compares histograms, and {settings.encoder} vectors "
            "have negative entries; use kernel=linear, rbf or poly."
        )
