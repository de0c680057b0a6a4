"""Public names of this package that live outside it, where lazy_loader cannot reach."""

from bovw.data.annotations import read_crops, read_scenes
from bovw.features.hog import hog

__all__ = ["hog", "read_crops", "read_scenes"]
