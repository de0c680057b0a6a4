"""The auto preset on turned pictures and on classes that it has not seen, and its latency."""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from bovw import BovwClassifier
from experiments.few_shot_sets import lay_out
from experiments.measure import publish


def pictures(folder: Path):
    paths = sorted(folder.glob("*/*"))
    images = [cv2.imread(str(path))[..., ::-1].copy() for path in paths]
    return images, np.array([path.parent.name for path in paths])


def drawn(data: Path, name: str, count: int, seed: int):
    with tempfile.TemporaryDirectory() as scratch:
        folder = lay_out(data, name, Path(scratch), count, seed)
        return *pictures(folder / "train"), *pictures(folder / "test")


def turned(image, angle, border):
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
    return cv2.warpAffine(image, turn, (width, height), borderMode=border)


def turning(data: Path, seed: int) -> dict:
    train, labels, test, truth = drawn(data, "aerial", 10, seed)
    classifier = BovwClassifier.from_preset("auto").fit(train, labels)
    start = time.perf_counter()
    answers = [classifier.predict([image])[0] for image in test]
    figures = {"ms a prediction": 1000 * (time.perf_counter() - start) / len(test)}
    figures["aerial error"] = 100 * np.mean(answers != truth)
    angles = np.random.default_rng(seed).uniform(0, 360, len(test))
    for name, border in (("black", cv2.BORDER_CONSTANT), ("mirrored", cv2.BORDER_REFLECT)):
        others = [turned(*pair, border) for pair in zip(test, angles, strict=True)]
        figures[f"turned, {name} corners"] = 100 * (1 - classifier.score(others, truth))
    return figures


def novelty(data: Path, name: str, seed: int) -> dict:
    train, labels, test, truth = drawn(data, name, 20, seed)
    classes = np.random.default_rng(seed).permutation(np.unique(labels))
    known = classes[len(classes) // 3 :]
    kept, is_new = np.flatnonzero(np.isin(labels, known)), ~np.isin(truth, known)
    classifier = BovwClassifier.from_preset("auto").fit([train[n] for n in kept], labels[kept])
    _, strangeness, unknown = zip(*classifier.model_.predict(test, -1), strict=True)
    return {
        f"{name} AUROC": roc_auc_score(is_new, strangeness),
        f"{name} known, called unknown": 100 * np.mean(np.array(unknown)[~is_new]),
        f"{name} new, called unknown": 100 * np.mean(np.array(unknown)[is_new]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="holds the data sets")
    data, draws = parser.parse_args().data, []
    for seed in range(2):
        draws.append(turning(data, seed))
        for name in ("textures", "aerial", "caltech"):
            draws[-1] |= novelty(data, name, seed)
    publish("auto", [{"figure": n, "value": np.mean([d[n] for d in draws])} for n in draws[0]])


if __name__ == "__main__":
    main()
