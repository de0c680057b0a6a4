"""Time and memory against the number of pictures and of classes, made by cropping Caltech101."""

import json
import tempfile
from pathlib import Path

import cv2
import numpy as np

from bovw.data.dataset import from_folders
from bovw.support.parallel import parallel_map
from experiments.measure import command_line, publish, python, warm_up

AUGMENTED = 50_000


def write_augmented(pictures, folder: Path) -> None:
    def write(number):
        picture, rng = pictures[number % len(pictures)], np.random.default_rng(number)
        image = cv2.imread(picture.name)
        top, bottom, left, right = (rng.random(4) * 0.08 * np.repeat(image.shape[:2], 2)).astype(
            int
        )
        crop = image[top : -bottom or None, left : -right or None][:, :: rng.choice([-1, 1])]
        (folder / picture.label).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(
            str(folder / picture.label / f"{number}.jpg"), crop, [cv2.IMWRITE_JPEG_QUALITY, 80]
        )

    list(parallel_map(write, range(AUGMENTED), -1))


def write_many_classes(pictures, folder: Path, n_classes: int) -> Path:
    """Five parts of one picture make a class."""
    for number, picture in enumerate(pictures[:: len(pictures) // n_classes][:n_classes]):
        image = cv2.resize(cv2.imread(picture.name), (300, 300))
        (folder / str(number)).mkdir(parents=True)
        for part, (x, y) in enumerate([(0, 0), (0, 120), (120, 0), (120, 120), (60, 60)]):
            cv2.imwrite(str(folder / f"{number}/{part}.jpg"), image[y : y + 180, x : x + 180])
    return folder


def main() -> None:
    data_path, rows = command_line(__doc__).parse_args().data_path, []
    warm_up(data_path, ["auto"])
    pictures = [p for group in from_folders(data_path).select("all").values() for p in group]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def train(folder):
            run = python("-m", "bovw", "train", folder, "-o", scratch / "model.npz", "--json")
            facts, size = json.loads(run.output), (scratch / "model.npz").stat().st_size
            counts = {"classes": len(facts["classes"]), "pictures": facts["n_train"]}
            rows.append(counts | run.costs() | {"model_megabytes": size // 2**20})
            print(rows[-1], facts["accuracy"], flush=True)

        for n_classes in (100, 1000):
            train(write_many_classes(pictures, scratch / str(n_classes), n_classes))
        write_augmented(pictures, scratch / "many")
        train(scratch / "many")
    publish("scale", rows)


if __name__ == "__main__":
    main()
