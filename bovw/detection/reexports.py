"""Public names of `bovw.detection` that are defined in other packages.

`__init__.pyi` can list only names from this package's own modules, so they are imported here.
"""

from bovw.data.annotations import read_crops, read_scenes
from bovw.features.hog import hog

__all__ = ["hog", "read_crops", "read_scenes"]
