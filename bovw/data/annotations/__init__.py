"""Reading scenes and their boxes. The format is recognised from the path."""

from pathlib import Path

from bovw.data.annotations import coco, gtsdb, voc, yolo
from bovw.data.annotations.scenes import Object, PictureIndex, Scene, SceneSet, with_few_negatives
from bovw.data.decode import read_size
from bovw.data.folders import find_pictures
from bovw.errors import InputError

__all__ = ["Object", "Scene", "SceneSet", "read_crops", "read_scenes", "with_few_negatives"]


def read_scenes(path: str | Path, split: str | None = None, purpose: str | None = None) -> SceneSet:
    """A VOC, GTSDB, COCO or YOLO set, or a picture or folder of pictures without annotations."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path.")
    if path.is_dir():
        found = _read_folder(path)
    elif path.name.lower() == "gt.txt":
        found = gtsdb.read_ground_truth(path)
    elif path.suffix.lower() == ".txt":
        found = voc.read_image_set(path)
    elif path.suffix.lower() == ".json":
        found = coco.read_json(path)
    else:
        found = SceneSet([Scene(path.stem, path)])
    if not found.scenes:
        raise InputError(f"{path} has no pictures; check the path.")
    return found


def _read_folder(folder: Path) -> SceneSet:
    if (folder / "gt.txt").is_file():
        return gtsdb.read_ground_truth(folder / "gt.txt")
    if (folder / "Annotations").is_dir() and (folder / "JPEGImages").is_dir():
        pictures = PictureIndex(find_pictures(folder / "JPEGImages"))
        return voc.read_folder(sorted(folder.glob("Annotations/[!.]*.xml")), pictures)
    pictures = PictureIndex(find_pictures(folder))
    if files := sorted(folder.glob("[!.]*.xml")) or sorted(folder.glob("[Aa]nnotations/[!.]*.xml")):
        return voc.read_folder(files, pictures)
    labels = {picture: yolo.label_file(picture) for picture in pictures.paths}
    if any(labels.values()):
        return yolo.read_labels(labels, folder)
    for name in ("annotations.json", "_annotations.coco.json"):
        if (folder / name).is_file():
            return coco.read_json(folder / name)
    ids = (path.relative_to(folder).with_suffix("").as_posix() for path in pictures.paths)
    return SceneSet([Scene(*scene) for scene in zip(ids, pictures.paths, strict=True)])


def read_crops(positives: str | Path, negatives: str | Path, name: str) -> SceneSet:
    """A folder of pictures that each show one object, and a folder of scenes that show none."""
    crops, others = ([*find_pictures(Path(folder))] for folder in (positives, negatives))
    if not crops or not others:
        raise InputError(f"{negatives if crops else positives} has no pictures; check the path.")
    scenes = [Scene(p.stem, p, [Object(name, (0, 0, *read_size(p)))], is_crop=True) for p in crops]
    return SceneSet(scenes + [Scene(path.stem, path) for path in others], {name: 1})
