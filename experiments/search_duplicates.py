"""Which copies `bovw search --duplicates` finds, and which look-alikes it takes for copies."""

import argparse
import json
import random
import tempfile
from itertools import cycle
from pathlib import Path

from PIL import Image

from experiments.measure import publish, python
from experiments.search_pictures import COPIES, chat, invoice, on_a_shelf

#: The share of the photos that each set gives. The last two have few pictures.
PHOTO_SHARES = {"VOC2007": 0.4, "101_ObjectCategories": 0.4, "covers/photos": 0.1, "aerial": 0.1}
#: This many photos are copied in each of the ways in `COPIES`.
COPIES_A_KIND = 40
#: The number of look-alikes in each family.
FAMILY_SIZE = 24


def sample(folder: Path, count: int, rng: random.Random) -> list[Image.Image]:
    """Read `count` random JPEGs from in and below a folder."""
    files = rng.sample(sorted(folder.rglob("*.jpg")), count)
    return [Image.open(file).convert("RGB") for file in files]


def families(data: Path, rng: random.Random) -> dict[str, list[Image.Image]]:
    """Families of pictures that share most of their keypoints, and are all different."""
    seeds = [rng.randrange(10**9) for _ in range(FAMILY_SIZE)]
    (shelf,) = sample(data / "gtsdb", 1, rng)
    products = sample(data / "covers/references", FAMILY_SIZE, rng)
    return {
        "invoices": [invoice(seed) for seed in seeds],
        "invoices of the same items": [invoice(seed + 1, same_items=True) for seed in seeds],
        "chats": [chat(seed) for seed in seeds],
        "products on a shelf": [on_a_shelf(shelf, product, 0.2) for product in products],
        "chess positions": sample(data / "chess", FAMILY_SIZE, rng),
    }


def write_collection(data: Path, folder: Path, rng: random.Random) -> None:
    """Write the pictures as KIND/NUMBER.jpg, with NUMBER_copy.jpg beside those that get a copy."""

    def write(picture: Image.Image, kind: str, name: object) -> None:
        (folder / kind).mkdir(parents=True, exist_ok=True)
        picture.save(folder / kind / f"{name}.jpg", quality=90)

    total = COPIES_A_KIND * len(COPIES)
    photos = []
    for name, share in PHOTO_SHARES.items():
        photos += sample(data / name, round(share * total), rng)
    rng.shuffle(photos)
    for number, (photo, kind) in enumerate(zip(photos, cycle(COPIES))):
        write(photo, kind, number)
        write(COPIES[kind](photo), kind, f"{number}_copy")
    for kind, pictures in families(data, rng).items():
        for number, picture in enumerate(pictures):
            write(picture, kind, number)
        for number, copied in enumerate(COPIES.values()):
            write(copied(pictures[number]), kind, f"{number}_copy")


def count_by_kind(folder: Path, groups: list[list[str]]) -> list[dict]:
    """Count the copies that are in their original's group, and the pictures in a wrong group."""
    group_of = {}
    for group in groups:
        paths = set(map(Path, group))
        group_of |= dict.fromkeys(paths, paths)
    rows = []
    for kind in sorted(folder.iterdir()):
        row = {"kind": kind.name, "pictures": 0, "copies": 0, "found": 0, "wrongly_grouped": 0}
        for path in kind.iterdir():
            original = path.with_stem(path.stem.removesuffix("_copy"))
            copy = original.with_stem(f"{original.stem}_copy")
            group = group_of.get(path, set())
            row["pictures"] += 1
            if path == copy:
                row["copies"] += 1
                if original in group:
                    row["found"] += 1
            if group - {original, copy}:
                row["wrongly_grouped"] += 1
        rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the data sets")
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "pictures")
        index = Path(scratch, "index")
        write_collection(options.data, folder, random.Random(options.seed))
        python("-m", "bovw", "index", folder, "-o", index)
        run = python("-m", "bovw", "search", index, "--duplicates", "--json")
        publish("search_duplicates", count_by_kind(folder, json.loads(run.output)["groups"]))


if __name__ == "__main__":
    main()
