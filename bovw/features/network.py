"""Local descriptors from inside a pretrained network, which is called the backbone.

The network is a chain of blocks. Each block gives a vector for each patch of the picture, called a
patch token, and one that sums the picture up, called the class token.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Self

import numpy as np

from bovw.data.pictures import digests
from bovw.features.extractor import Described, Descriptors, Extractor
from bovw.features.settings import DescriptorSettings
from bovw.support.cache import Cache
from bovw.support.errors import InputError
from bovw.support.parameters import parameter
lazy from bovw.features.backbone import Backbone, backbone

#: A smaller picture would have too few patches.
_SMALLEST_SIZE = 64
#: A token sees well beyond its own patch, so it is drawn this many patches wide.
_TOKEN_WIDTH = 3
#: Room for the descriptors of about 20,000 pictures.
_CACHE_BYTES = 8 * 2**30


def new_network_cache() -> Cache:
    """A cache for a job that passes the same pictures through a network several times."""
    return Cache(_CACHE_BYTES, on_disk=True)


@dataclass(kw_only=True, unsafe_hash=True)
class Network(Extractor):
    """Describes a picture by one block's patch tokens, or by its class token, as unit vectors."""

    backbone: str = DescriptorSettings.field("backbone")
    precision: str = DescriptorSettings.field("precision")
    digest: str = parameter("unknown", "SHA-256 of the backbone's weights")
    levels: str = parameter("unknown", "the mean and deviation that its input is normalised by")
    block: int = parameter(1, "the block or stage, counted from 1", 1, 1000)
    width: int = parameter(1, "the length of that block's features", 1, 100_000)
    tokens: str = parameter("patches", "which of that block's tokens", choices=("patches", "class"))
    #: If there is a cache, each picture passes through the network only once.
    cache: Cache | None = field(default=None, compare=False, repr=False)

    title = "A pretrained network"
    needs_colour = True
    takes_both_shapes = False
    unused_settings = ("step", "scales", "bands")
    # A network has its own grid, and each new size would mean running it on every picture again.
    untuned_settings = ("size", "step", "scales")

    @property
    def length(self) -> int:
        return self.width

    @classmethod
    def from_settings(cls, settings: DescriptorSettings) -> list[Self]:
        return [cls.at(settings, depth=1)]

    @classmethod
    def check_settings(cls, settings: DescriptorSettings) -> None:
        if settings.size < _SMALLEST_SIZE:
            raise InputError(
                f"S (size) = {settings.size} is too small for a network; use {_SMALLEST_SIZE} or "
                "more."
            )

    @classmethod
    def grid_in_words(cls, settings: DescriptorSettings) -> str:
        return f"by the last patch tokens of {PurePath(settings.backbone).name}"

    def with_cache(self, cache: Cache) -> Self:
        return replace(self, cache=cache)

    @classmethod
    def at(cls, settings: DescriptorSettings, depth: float, tokens: str = "patches") -> Self:
        """The extractor for the block at `depth`: 0.5 is half-way through, and 1 is the last."""
        folder = Path(settings.backbone).expanduser()
        name = str(folder.resolve()) if folder.is_dir() else settings.backbone
        loaded = _load_backbone(name, settings.precision)
        block = max(round(depth * len(loaded.widths)), 1)
        return cls(
            backbone=name,
            precision=settings.precision,
            digest=loaded.digest,
            levels=loaded.levels,
            block=block,
            width=loaded.widths[block - 1],
            tokens=tokens,
        )

    def prepare(self) -> Backbone:
        """Load the network that the model was trained with."""
        name, loaded = self._find_backbone()
        if loaded.digest != self.digest:
            raise InputError(
                f"{name} has other weights than the model was trained with (SHA-256 "
                f"{self.digest[:12]}...); restore those, or train again."
            )
        if loaded.levels != self.levels:
            raise InputError(
                f"{name} now normalises pictures by {loaded.levels}, and the model was trained "
                f"with {self.levels}; restore its preprocessor_config.json."
            )
        return loaded

    def _find_backbone(self) -> tuple[str, Backbone]:
        """Load the backbone. Returns its name, for use in error messages, and the backbone itself.

        `self.backbone` is a folder or a Hugging Face repository. Unless it is a folder that exists,
        the folder in the environment variable `BOVW_BACKBONE` stands in for it.
        """
        is_here = os.path.isdir(self.backbone)
        has_moved = os.path.isabs(self.backbone) and not is_here
        stand_in = os.environ.get("BOVW_BACKBONE")
        if stand_in and not is_here:
            loaded = _load_backbone(stand_in, self.precision)
            # A stand-in with other weights may be meant for another model, so try the repository.
            if loaded.digest != self.digest and not has_moved:
                with suppress(InputError):
                    return self.backbone, _load_backbone(self.backbone, self.precision)
            return f"{stand_in} (BOVW_BACKBONE)", loaded
        if has_moved:
            raise InputError(
                f"The model's backbone was in {self.backbone}; put it back, or name its new folder "
                "in BOVW_BACKBONE."
            )
        return self.backbone, _load_backbone(self.backbone, self.precision)

    def sees(self) -> set[str]:
        return {"colour", "texture", "orientation"}

    def describe(self, image: np.ndarray) -> Descriptors:
        return self.describe_together([self], image)[self]

    @classmethod
    def describe_together(cls, extractors: Sequence[Self], image: np.ndarray) -> Described:
        """The descriptors of several blocks, from one pass through the backbone that they share."""
        cache = extractors[0].cache
        if cache is None:
            return cls._run_network(extractors, image)
        (image_digest,) = digests([image], n_jobs=None)
        # An extractor refers to the cache, so as a key it would keep the cache alive after its job.
        keys = {extractor: (repr(extractor), image_digest) for extractor in extractors}
        if all(key in cache for key in keys.values()):
            return {extractor: cache[key] for extractor, key in keys.items()}
        described = cls._run_network(extractors, image)
        for extractor, key in keys.items():
            cache.put(key, described[extractor])
        return described

    @classmethod
    def _run_network(cls, extractors: Sequence[Self], image: np.ndarray) -> Described:
        blocks = extractors[0].prepare().features(image)
        described: dict[Extractor, Descriptors] = {}
        for extractor in extractors:
            class_token, patch_tokens = blocks[extractor.block - 1]
            grid = class_token[None, None] if extractor.tokens == "class" else patch_tokens
            described[extractor] = _as_descriptors(grid)
        return described


def _as_descriptors(grid: np.ndarray) -> Descriptors:
    """A grid of tokens (rows, columns, d) that covers the picture, as descriptors of norm 1."""
    n_rows, n_columns, length = grid.shape
    values = grid.reshape(-1, length)
    values = values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-9)
    rows, columns = np.indices((n_rows, n_columns), np.float32)
    counts = np.array([n_columns, n_rows], np.float32)
    centres = (np.column_stack([columns.ravel(), rows.ravel()]) + 0.5) / counts
    sizes = np.full_like(centres, np.minimum(_TOKEN_WIDTH / counts, 1))
    return Descriptors(values.astype(np.float16), centres, sizes)


def _load_backbone(name: str, precision: str) -> Backbone:
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError(
            "A pretrained network needs PyTorch and transformers; in a clone, run: "
            'pip install --prefer-binary ".[pretrained]"'
        )
    return backbone(name, precision)
