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

PHOTOS = "VOC2007", "101_ObjectCategories", "covers/photos", "aerial"
COPIES_A_KIND, FAMILY_SIZE = 40, 24


def drawn(folder: Path, count: int, rng: random.Random) -> list[Image.Image]:
    files = rng.sample(sorted(folder.rglob("*.jpg")), count)
    return [Image.open(file).convert("RGB") for file in files]


def families(data: Path, rng: random.Random) -> dict[str, list[Image.Image]]:
    """Pictures that share most of their keypoints, and are all different."""
    seeds = [rng.randrange(10**9) for _ in range(FAMILY_SIZE)]
    (shelf,) = drawn(data / "gtsdb", 1, rng)
    products = drawn(data / "covers/references", FAMILY_SIZE, rng)
    return {
        "invoices": [invoice(seed) for seed in seeds],
        "invoices of the same items": [invoice(seed + 1, same_items=True) for seed in seeds],
        "chats": [chat(seed) for seed in seeds],
        "products on a shelf": [on_a_shelf(shelf, product, 0.2) for product in products],
        "chess positions": drawn(data / "chess", FAMILY_SIZE, rng),
    }


def write_collection(data: Path, folder: Path, rng: random.Random) -> None:
    """Files are KIND/NUMBER.jpg, and NUMBER_copy.jpg beside those that have a copy."""

    def write(picture: Image.Image, kind: str, name: object) -> None:
        (folder / kind).mkdir(parents=True, exist_ok=True)
        picture.save(folder / kind / f"{name}.jpg", quality=90)

    # Most come from the two large sets, since the others have few pictures.
    total = COPIES_A_KIND * len(COPIES)
    shares = zip(PHOTOS, (0.4, 0.4, 0.1, 0.1), strict=True)
    photos = [p for name, share in shares for p in drawn(data / name, round(share * total), rng)]
    rng.shuffle(photos)
    for number, (photo, kind) in enumerate(zip(photos, cycle(COPIES))):
        write(photo, kind, number)
        write(COPIES[kind](photo), kind, f"{number}_copy")
    for kind, pictures in families(data, rng).items():
        for number, picture in enumerate(pictures):
            write(picture, kind, number)
        for number, copied in enumerate(COPIES.values()):
            write(copied(pictures[number]), kind, f"{number}_copy")


def scored(folder: Path, groups: list[list[str]]) -> list[dict]:
    """A copy is found if it is in its original's group. Any other company there is wrong."""
    group_of = {Path(path): set(map(Path, group)) for group in groups for path in group}
    rows = []
    for kind in sorted(folder.iterdir()):
        row = {"kind": kind.name, "pictures": 0, "copies": 0, "found": 0, "wrongly_grouped": 0}
        for path in kind.iterdir():
            original = path.with_stem(path.stem.removesuffix("_copy"))
            copy = original.with_stem(f"{original.stem}_copy")
            group = group_of.get(path, set())
            row["pictures"] += 1
            row["copies"] += path == copy
            row["found"] += path == copy and original in group
            row["wrongly_grouped"] += bool(group - {original, copy})
        rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the data sets")
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, index = Path(scratch, "pictures"), Path(scratch, "index")
        write_collection(options.data, folder, random.Random(options.seed))
        python("-m", "bovw", "index", folder, "-o", index)
        run = python("-m", "bovw", "search", index, "--duplicates", "--json")
        publish("search_duplicates", scored(folder, json.loads(run.output)["groups"]))


if __name__ == "__main__":
    main()
