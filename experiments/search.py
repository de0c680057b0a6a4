"""Finding 100 DVD covers from phone photos, among more and more other pictures, beside the peer."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np

from bovw.support.parallel import parallel_map
from experiments.measure import publish, python


def write_altered(sources: list[Path], folder: Path, count: int) -> None:
    """Cropped, turned and sometimes mirrored copies, to make up a large collection."""

    def write(number: int) -> None:
        rng = np.random.default_rng(number)
        image = cv2.imread(str(sources[number % len(sources)]), cv2.IMREAD_GRAYSCALE)
        size = np.array(image.shape[::-1])
        turn = cv2.getRotationMatrix2D(
            size * rng.uniform(0.3, 0.7, 2), rng.uniform(-30, 30), rng.uniform(0.9, 1.4)
        )
        image = cv2.warpAffine(image, turn, size.tolist(), borderMode=cv2.BORDER_REFLECT)
        cv2.imwrite(str(folder / f"{number}.jpg"), image[:, :: rng.choice([1, -1])].copy())

    list(parallel_map(write, range(count), -1))


def right(answers: list[str | None], photos: list[Path]) -> float:
    """A photo's reference has its file name."""
    expected = [str(photo.parent.parent / "references" / photo.name) for photo in photos]
    return 100 * np.mean(np.array(answers) == np.array(expected))


def searched(index: Path, *photos: Path):
    run = python("-m", "bovw", "search", index, *photos, "--json")
    results = json.loads(run.output)["results"]
    return run, [own["matches"][0]["path"] if own["matches"] else None for own in results]


def of_bovw(covers: Path, others: Path, index: Path) -> dict:
    photos = sorted((covers / "photos").iterdir())
    indexing = python("-m", "bovw", "index", covers / "references", others, "-o", index, "--json")
    count = json.loads(indexing.output)["pictures"]
    cold, _ = searched(index, photos[0])
    run, answers = searched(index, *photos)
    row = {
        "top1": right(answers, photos),
        "index_seconds": indexing.seconds,
        "index_megabytes": indexing.megabytes,
        "kilobytes_a_picture": index.stat().st_size / count / 1000,
        "ms_a_photo": 1000 * (run.seconds - cold.seconds) / (len(photos) - 1),
        "cold_seconds": cold.seconds,
        "search_megabytes": run.megabytes,
    }
    # Each photo again, without its own cover but with half of the others, which look most alike.
    strangers, seconds = [], 0
    for half in (photos[::2], photos[1::2]):
        fewer = Path(shutil.copy(index, f"{index}.fewer"))
        python(
            "-m",
            "bovw",
            "index",
            *(covers / "references" / p.name for p in half),
            "--remove",
            "-o",
            fewer,
        )
        run, answers = searched(fewer, *half)
        strangers += answers
        seconds += run.seconds - cold.seconds
    row["false_matches"] = 100 * np.mean([answer is not None for answer in strangers])
    return row | {"ms_a_stranger": 1000 * seconds / (len(photos) - 2)}


def of_peer(covers: Path, others: Path) -> dict:
    run = python("-m", "experiments.search_peer", covers / "photos", covers / "references", others)
    facts, photos = json.loads(run.output), sorted((covers / "photos").iterdir())
    return {
        "top1": right(facts["answers"], photos),
        "index_seconds": facts["index_seconds"],
        "index_megabytes": run.megabytes,
        "ms_a_photo": 1000 * facts["search_seconds"] / len(photos),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="holds the data sets")
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_444, 100_000])
    parser.add_argument("--no-peer", action="store_true")
    options, rows = parser.parse_args(), []
    covers = options.data / "covers"
    real = [
        p
        for name in ("101_ObjectCategories", "VOC2007")
        for p in sorted((options.data / name).rglob("*.jpg"))
    ]
    real = [real[number] for number in np.random.default_rng(0).permutation(len(real))]
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            (others := Path(scratch, "others")).mkdir()
            for number, picture in enumerate(real[: size - 100]):
                (others / f"real{number}.jpg").symlink_to(picture)
            write_altered(real, others, size - 100 - len(real))
            rows.append(
                {"method": "bovw", "pictures": size}
                | of_bovw(covers, others, Path(scratch, "index"))
            )
            if size == len(real) + 100 and not options.no_peer:
                rows.append({"method": "peer", "pictures": size} | of_peer(covers, others))
        publish("search", rows, ["method", "pictures"])


if __name__ == "__main__":
    main()
