"""Writing and reading small trees of class folders."""

from pathlib import Path

import numpy as np
from PIL import Image

from bovw.data.dataset import from_folders
from tests.helpers import draw


def make_folders(folders, mask=False):
    """One picture in each of these folders of set/, or at each of these paths."""
    pixels = np.pad(np.full((30, 30), 255, np.uint8), 70) if mask else draw(0, 0)
    for name in folders.split():
        path = Path("set", name if "." in name else f"{name}/1.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)


def read_folders(**options):
    """The folders of each class's pictures, and the remarks."""
    dataset = from_folders("set", **options)
    found = {
        name: " ".join(p.source.parent.relative_to("set").as_posix() for p in own)
        for name, own in dataset.select("all", fewest=1).items()
    }
    return found, " ".join(dataset.remarks)
