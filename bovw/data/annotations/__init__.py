"""Reading scenes and their boxes. The format and the splits are recognised from the files.

A *scene* is a picture with a box around each object in it. A *split* is the part of a data set that
is for training, for validation or for tests. Reading has three steps:

1. `layouts.py` recognises the format, and finds which files make each split.
2. `splits.py` chooses one split, which `voc.py`, `coco.py`, `yolo.py` or `gtsdb.py` then reads.
3. `box_cleaning.py` makes the boxes agree with their pictures.

The result is a `SceneSet` of `Scene`s, each with its `Object`s.
"""

from pathlib import Path

from bovw.data.annotations.layouts import splits_at
from bovw.data.annotations.scene_set import SceneSet
from bovw.data.annotations.scenes import (
    Object,
    Scene,
    label_order,
    scene_ids,
    with_few_negatives,
)
from bovw.data.annotations.splits import read_split
from bovw.data.decode import read_size
from bovw.data.folders import find_pictures
from bovw.data.split_names import TEST, TRAIN, VALIDATION
from bovw.support.errors import InputError

__all__ = [
    "Object",
    "Scene",
    "SceneSet",
    "label_order",
    "read_crops",
    "read_scenes",
    "read_validation",
    "scene_ids",
    "with_few_negatives",
]


def read_scenes(path: str | Path, split: str | None = None, purpose: str | None = None) -> SceneSet:
    """Read a VOC, GTSDB, COCO or YOLO set, or a picture or folder of pictures without annotations.

    Of a set with splits, one is read: `split`, by name or kind, or else the one for the `purpose`.
    That is "train" for the training split, and "test" for the test or else the validation split.
    """
    path = Path(path).expanduser()
    if purpose not in (None, TRAIN, TEST):
        raise InputError(f"The purpose {purpose!r} is unknown; give {TRAIN!r} or {TEST!r}.")
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path.")
    found = read_split(path, splits_at(path), split, purpose)
    if not found.scenes:
        where = f"The split {found.split} of {path}" if found.split else path
        raise InputError(f"{where} has no pictures; check the path.")
    if purpose == TRAIN and found.classes is None and found.notes:
        raise InputError(f"{path} cannot be trained on; {found.notes[0]}.")
    return found


def read_validation(path: str | Path, training: SceneSet) -> SceneSet | None:
    """The set's validation split, if it has one that is annotated and apart from `training`."""
    names = [name for name, kind in training.splits.items() if kind == VALIDATION]
    if len(names) != 1 or names[0] == training.split:
        return None
    path = Path(path).expanduser()
    found = read_split(path, splits_at(path), wanted=names[0], purpose=None)
    trained_on = {scene.path for scene in training.scenes}
    is_apart = trained_on.isdisjoint(scene.path for scene in found.scenes)
    return found if found.classes and is_apart else None


def read_crops(positives: str | Path, negatives: str | Path, name: str) -> SceneSet:
    """Read a folder of pictures that each show one object, and one of scenes that show none."""
    crops = list(find_pictures(Path(positives)))
    backgrounds = list(find_pictures(Path(negatives)))
    if not crops or not backgrounds:
        raise InputError(f"{negatives if crops else positives} has no pictures; check the path.")
    ids = iter(scene_ids(crops + backgrounds))
    scenes = []
    for path in crops:
        width, height = read_size(path)
        scenes.append(Scene(next(ids), path, [Object(name, (0, 0, width, height))], is_crop=True))
    scenes += [Scene(next(ids), path) for path in backgrounds]
    return SceneSet(scenes, classes={name: 1})
