"""Each command and the estimator, on small and large inputs."""

import json
import shutil
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from bovw import BovwClassifier
from bovw.data.dataset import FOLD_2, from_folders
from bovw.data.split import split_classes
from experiments.measure import command_line, method, publish, python, warm_up


def lay_out(pictures, folder: Path) -> Path:
    for picture in pictures:
        (folder / picture.label).mkdir(parents=True, exist_ok=True)
        shutil.copy(picture.source, folder / picture.label)
    return folder


def write_photos(pictures, folder: Path) -> Path:
    """12-megapixel JPEGs, with noise that makes them as large as a camera's."""
    folder.mkdir()
    noise = np.random.default_rng(0).integers(0, 12, (3000, 4000, 3), np.uint8)
    for number, picture in enumerate(pictures):
        large = cv2.resize(cv2.imread(picture.name), (4000, 3000))
        cv2.imwrite(str(folder / f"{number}.jpg"), cv2.add(large, noise))
    return folder


def main() -> None:
    data_path, rows = command_line(__doc__).parse_args().data_path, []
    split = split_classes(from_folders(data_path).select(FOLD_2))
    warm_up(data_path, ["auto"])

    def command(job, images, *arguments):
        run = python("-m", "bovw", *arguments)
        rows.append({"job": job, "images": images, **run.costs()})

    def call(job, images, function):
        start = time.perf_counter()
        function()
        rows.append({"job": job, "images": images, "seconds": time.perf_counter() - start})

    with tempfile.TemporaryDirectory() as name:
        scratch, one = Path(name), split.test[0].source
        train, test = lay_out(split.train, scratch / "train"), lay_out(split.test, scratch / "test")
        photos, model = write_photos(split.test[::5], scratch / "photos"), scratch / "model.npz"
        command("--help", None, "--help")
        command("train", 200, "train", train, "-o", model)
        command("predict", 1, "predict", model, one)
        command("predict", 200, "predict", model, test)
        command("predict", 2000, "predict", model, *[test] * 10)
        command("predict, 12 megapixels", 40, "predict", model, photos)
        command("evaluate", 200, "evaluate", model, test)
        command("evaluate --report", 200, "evaluate", model, test, "--report", "--out", scratch)
        command("explain", 1, "explain", model, one, "-o", scratch / "heat.png")

    classifier, labels = (
        BovwClassifier.from_preset("auto"),
        [picture.label for picture in split.train],
    )
    paths = [picture.source for picture in split.train]
    classifier.fit(paths[::10], labels[::10]).predict([one])  # load the libraries
    call("BovwClassifier.fit", 200, lambda: classifier.fit(paths, labels))
    call("BovwClassifier.predict", 1, lambda: classifier.predict([one]))
    call("BovwClassifier.predict", 200, lambda: classifier.predict([p.source for p in split.test]))
    rate = json.loads(method("peer:vlfeat", data_path).output)["images_per_second"]
    rows.append({"job": "VLFeat + Faiss, prediction only", "images": 200, "seconds": 200 / rate})
    publish("commands", rows)


if __name__ == "__main__":
    main()
