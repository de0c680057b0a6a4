"""The parameters that turn descriptors into a vector. __init__.py outlines the steps.

Each `parameter` gives a default, a line of help, and the lowest and highest value or the choices.
"""

from dataclasses import dataclass
from typing import Any

from bovw.support.errors import InputError
from bovw.support.parameters import Parameters, parameter

#: These encoders keep more than a count for each word: they sum up where its descriptors lie, in
#: numbers that may be negative. So they need far fewer words.
WITH_MOMENTS = ("vlad", "fisher")
#: The default number of words for those encoders.
FEW_WORDS = 32


@dataclass(kw_only=True, eq=False)
class VocabularySettings(Parameters):
    """The settings for learning visual words from a sample of training descriptors."""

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
    vocabularies: int = parameter(1, "vocabularies, each on its share of the dimensions", 1, 16)
    root: bool = parameter(False, "take the square root of descriptors (RootSIFT)")
    dimensions: int = parameter(32, "PCA dimensions; 0 leaves descriptors as they are", 0, 4096)
    search: str = parameter(
        "tree", "two-level k-means and word search, or exact", choices=("tree", "exact")
    )
    sample: int = parameter(50_000, "most descriptors that a vocabulary learns from", 1, 5_000_000)
    seed: int = parameter(0, "random seed of the sample and of k-means", 0, 2**32 - 1)

    def when_unset(self) -> dict[str, Any]:
        if self.encoder in WITH_MOMENTS:
            return {"words": FEW_WORDS}
        return {"words": self.rules()["words"].default}

    def check(self) -> None:
        super().check()
        if self.words > self.sample:
            raise InputError(
                f"K (words) = {self.words} is above the {self.sample} descriptors that k-means "
                "samples; lower words or raise sample."
            )


@dataclass(kw_only=True, eq=False)
class PoolingSettings(Parameters):
    """The settings for pooling one picture's words in spatial cells, and normalising them."""

    cells: tuple[int, ...] = parameter(
        (5,), "spatial cells a side; 1 is the whole picture, several make a pyramid", 1, 32
    )
    power: float = parameter(0.5, "exponent that damps large entries of the vector", 0.05, 1)
    word_norm: float = parameter(
        0.5, "vlad and fisher: how fully each word's block is normalised", 0, 1
    )
    centre: float = parameter(0.8, "how much less the outer cells count; 0 for equal", 0, 10)


@dataclass(kw_only=True, eq=False)
class EncoderSettings(PoolingSettings, VocabularySettings):
    """All the settings that lead from a picture's descriptors to its vector."""
