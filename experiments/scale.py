"""Time and memory against the number of images, up to 50,000 made by cropping and mirroring."""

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


def main() -> None:
    data_path, rows = command_line(__doc__).parse_args().data_path, []
    warm_up(data_path)
    with tempfile.TemporaryDirectory() as scratch:

        def measure(job, preset, *arguments):
            run = python("-m", "bovw", *arguments, "--preset", preset, "--json")
            facts = json.loads(run.output)
            images = facts["n_train"] + facts.get("n_test", 0)
            rows.append({"job": job, "preset": preset, "images": images, **run.costs()})
            rows[-1]["ms_per_image"] = 1000 * run.seconds / images

        for classes, most in [("1-10", 20), ("1-50", 20), ("all", 20), ("all", 1000)]:
            options = ["--classes", classes, "--test", most, "--no-cache", "--out", scratch]
            measure("run", "default", "run", "--data-path", data_path, *options)
        train = ["-o", Path(scratch, "model.npz"), "--folds", 0]
        measure("train", "default", "train", data_path, *train)
        groups = from_folders(data_path).select("all").values()
        write_augmented([picture for group in groups for picture in group], Path(scratch, "many"))
        measure("train", "fast", "train", Path(scratch, "many"), *train)
    publish("scale", rows)


if __name__ == "__main__":
    main()
