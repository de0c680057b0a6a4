"""Finding 100 DVD covers from phone photos, among more and more other pictures.

It measures `bovw index` and `bovw search`, and the peer in `search_peer.py`.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np

from bovw.support.parallel import parallel_map
from experiments.measure import Run, publish, python

N_COVERS = 100


def real_pictures(data: Path) -> list[Path]:
    """All the pictures of Caltech101 and VOC, shuffled."""
    pictures = []
    for name in ("101_ObjectCategories", "VOC2007"):
        pictures += sorted((data / name).rglob("*.jpg"))
    return [pictures[number] for number in np.random.default_rng(0).permutation(len(pictures))]


def write_distractors(real: list[Path], folder: Path, count: int) -> None:
    """Fill a folder with `count` pictures: links to real ones, then altered copies of them."""
    folder.mkdir()
    for number, picture in enumerate(real[:count]):
        (folder / f"real{number}.jpg").symlink_to(picture)

    def write_altered(number: int) -> None:
        image = cv2.imread(str(real[number % len(real)]), cv2.IMREAD_GRAYSCALE)
        cv2.imwrite(str(folder / f"{number}.jpg"), altered(image, seed=number))

    list(parallel_map(write_altered, range(count - len(real)), n_jobs=-1))


def altered(image: np.ndarray, seed: int) -> np.ndarray:
    """A cropped, rotated and sometimes mirrored copy of a grey image."""
    rng = np.random.default_rng(seed)
    size = np.array(image.shape[::-1])
    centre = size * rng.uniform(0.3, 0.7, 2)
    degrees = rng.uniform(-30, 30)
    scale = rng.uniform(0.9, 1.4)
    rotation = cv2.getRotationMatrix2D(centre, degrees, scale)
    image = cv2.warpAffine(image, rotation, size.tolist(), borderMode=cv2.BORDER_REFLECT)
    direction = rng.choice([1, -1])
    return image[:, ::direction].copy()


def reference_of(photo: Path) -> Path:
    """The cover that a photo shows, which has the same file name."""
    return photo.parent.parent / "references" / photo.name


def percent_right(answers: list[str | None], photos: list[Path]) -> float:
    """The percentage of photos whose answer is their own cover."""
    expected = [str(reference_of(photo)) for photo in photos]
    return 100 * np.mean(np.array(answers) == np.array(expected))


def search(index: Path, photos: list[Path]) -> tuple[Run, list[str | None]]:
    """Run `bovw search`. Return its costs, and each photo's best match if it has one."""
    run = python("-m", "bovw", "search", index, *photos, "--json")
    answers = []
    for result in json.loads(run.output)["results"]:
        matches = result["matches"]
        answers.append(matches[0]["path"] if matches else None)
    return run, answers


def measure_bovw(covers: Path, others: Path, index: Path) -> dict:
    """Index the covers among the other pictures, and search for every photo."""
    photos = sorted((covers / "photos").iterdir())
    indexing = python("-m", "bovw", "index", covers / "references", others, "-o", index, "--json")
    count = json.loads(indexing.output)["pictures"]
    cold, _ = search(index, photos[:1])
    run, answers = search(index, photos)
    return {
        "top1": percent_right(answers, photos),
        "index_seconds": indexing.seconds,
        "index_megabytes": indexing.megabytes,
        "kilobytes_a_picture": index.stat().st_size / count / 1000,
        "ms_a_photo": 1000 * (run.seconds - cold.seconds) / (len(photos) - 1),
        "cold_seconds": cold.seconds,
        "search_megabytes": run.megabytes,
        **measure_false_matches(index, photos, cold.seconds),
    }


def measure_false_matches(index: Path, photos: list[Path], cold_seconds: float) -> dict:
    """Search for each photo without its own cover. Half of the others, which look alike, stay."""
    answers = []
    seconds = 0.0
    for half in (photos[::2], photos[1::2]):
        fewer = Path(shutil.copy(index, f"{index}.fewer"))
        python("-m", "bovw", "index", *map(reference_of, half), "--remove", "-o", fewer)
        run, found = search(fewer, half)
        answers += found
        seconds += run.seconds - cold_seconds
    return {
        "false_matches": 100 * np.mean([answer is not None for answer in answers]),
        # Each of the two cold starts includes one photo.
        "ms_a_stranger": 1000 * seconds / (len(photos) - 2),
    }


def measure_peer(covers: Path, others: Path) -> dict:
    """Index and search the same pictures with the peer."""
    photos = sorted((covers / "photos").iterdir())
    run = python("-m", "experiments.search_peer", covers / "photos", covers / "references", others)
    result = json.loads(run.output)
    return {
        "top1": percent_right(result["answers"], photos),
        "index_seconds": result["index_seconds"],
        "index_megabytes": run.megabytes,
        "ms_a_photo": 1000 * result["search_seconds"] / len(photos),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="holds the data sets")
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_444, 100_000])
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    covers = options.data / "covers"
    real = real_pictures(options.data)
    rows = []
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            others = Path(scratch, "others")
            write_distractors(real, others, size - N_COVERS)
            figures = measure_bovw(covers, others, Path(scratch, "index"))
            rows.append({"method": "bovw", "pictures": size, **figures})
            if size == len(real) + N_COVERS and not options.no_peer:
                rows.append({"method": "peer", "pictures": size, **measure_peer(covers, others)})
        publish("search", rows, key=["method", "pictures"])


if __name__ == "__main__":
    main()
