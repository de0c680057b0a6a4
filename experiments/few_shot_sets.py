"""Each data set as folders of training and test pictures, none of which the presets were chosen on.

`auto` and `pretrained` were designed on the even-numbered files of textures and aerial, on the
tiles' and VOC's training splits, and on Caltech101's classes 1, 5, 9, ... and some plants and
animals. The annotated sets give their objects as crops.
"""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from bovw.data.dataset import from_folders
from bovw.detection import read_scenes

_DESIGNED_ON = (
    "lotus water_lilly sunflower strawberry butterfly starfish crab lobster flamingo bonsai "
    "joshua_tree dragonfly"
)
_MOST_TESTED = 30


def _classes(path, split=None):
    dataset = from_folders(path, split=split)
    return {name: [p.source for p in dataset.list_class(name)] for name in dataset.classes}


def _crops(path, split, least_side):
    crops = defaultdict(list)
    for scene in read_scenes(path, split=split).scenes:
        image, seen = cv2.imread(str(scene.path)), set()
        for item in scene.objects:
            left, top, right, bottom = map(round, item.box)
            if min(right - left, bottom - top) >= least_side and item.label not in seen:
                seen.add(item.label)
                crops[item.label].append(image[top:bottom, left:right].copy())
    return crops


def _pools(data: Path, name: str):
    """The pictures of each class to draw from; and those to test on, or None for the rest."""
    if name in ("textures", "aerial"):
        return {c: files[1::2] for c, files in _classes(data / name).items()}, None
    if name == "tiles":
        return _classes(data / name, "train"), _classes(data / name, "test")
    if name == "caltech":
        classes = list(_classes(data / "101_ObjectCategories").items())
        fresh = [own for n, own in enumerate(classes) if n % 4 and own[0] not in _DESIGNED_ON]
        return dict(fresh[::2][:30]), None
    if name == "covers":
        folders = sorted((data / name).iterdir(), key=lambda path: "ref" not in path.name.lower())
        return [{p.stem: [p] for p in folder.iterdir()} for folder in folders]
    if name == "chess":
        return _crops(data / name, "train", 8), _crops(data / name, "val", 8)
    crops = (
        _crops(data / "VOC2007", "test", 64) if name == "voc" else _crops(data / name, "train", 8)
    )
    return {label: own for label, own in crops.items() if len(own) >= 13}, None


NAMES = ["textures", "aerial", "tiles", "caltech", "voc", "gtsdb", "chess", "covers"]


def lay_out(data: Path, name: str, folder: Path, count: int, seed: int) -> Path:
    """Write `count` training pictures a class, and up to 30 to test on."""
    (pool, tested), rng = _pools(data, name), np.random.default_rng(seed)
    for label in sorted(pool):
        drawn = [pool[label][n] for n in rng.permutation(len(pool[label]))]
        rest = drawn[count:] if tested is None else tested.get(label, [])
        rest = [rest[n] for n in rng.permutation(len(rest))[:_MOST_TESTED]]
        for split, pictures in (("train", drawn[:count]), ("test", rest)):
            for number, picture in enumerate(pictures):
                (place := folder / split / f"_{label}").mkdir(parents=True, exist_ok=True)
                if isinstance(picture, Path):
                    (place / f"{number}{picture.suffix}").symlink_to(picture)
                else:
                    cv2.imwrite(str(place / f"{number}.png"), picture)
    return folder
