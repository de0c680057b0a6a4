"""Finding DVD covers whose references are as small as a catalogue's."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from bovw import PictureIndex
from experiments.measure import publish
from experiments.search_pictures import recompressed


def catalogue_picture(cover: Path, side: int, share: float) -> np.ndarray:
    """Shrink a cover onto a white square, so that it takes this share of the square's side."""
    thing = Image.open(cover).convert("RGB")
    ground = Image.new("RGB", (side, side), "white")
    thing.thumbnail((share * side, share * side))
    ground.paste(thing, ((side - thing.width) // 2, (side - thing.height) // 2))
    return np.array(recompressed(ground, 80))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the data sets")
    covers = parser.parse_args().data / "covers"
    rows = []
    references = sorted((covers / "references").iterdir())
    for side, share in ((200, 1), (200, 0.5), (100, 0.5)):
        index = PictureIndex()
        index.add({path.name: catalogue_picture(path, side, share) for path in references})
        right = 0
        for name in index.paths:
            matches = index.search(covers / "photos" / name, top=1)
            if matches and matches[0].path == name:
                right += 1
        rows.append({"side": side, "share": share, "top1": 100 * right / len(index)})
    publish("search_small", rows)


if __name__ == "__main__":
    main()
