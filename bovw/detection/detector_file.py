"""Saving and loading a detector. docs/model-files.md describes the format."""

import hashlib
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from bovw.data.copies import Prints
from bovw.detection import checkpoint
from bovw.detection.base import BaseDetector
from bovw.detection.detector import Detector
from bovw.detection.parts.detector import PartDetector
from bovw.detection.parts.ffld_file import read_mixture, starts_like_a_mixture, write_mixture
from bovw.detection.pyramid import Pyramid
from bovw.detection.rescoring import Rescorer, appearance
from bovw.detection.scanning import Template
from bovw.support.archive import Archive, ModelFileError, reading_archive, write_archive
from bovw.svm import BinarySvm
from bovw.svm.kernels import Kernel

if TYPE_CHECKING:
    from bovw.detection.yolo.detector import YoloDetector

#: Version 2 adds networks. Templates are still written as version 1, which every release reads.
FORMAT, VERSION = "bovw detector", 2
_PICTURES_FORMAT, _PICTURES_VERSION = "bovw training pictures", 1


def save_detector(detector: BaseDetector, path: str | os.PathLike[str]) -> None:
    """Write the detector to exactly this path, replacing an earlier file only once it is whole.

    A part model is written as FFLD's text, which holds neither its name nor its history. Its
    training pictures are remembered in `pictures_file`.
    """
    if isinstance(detector, PartDetector):
        write_mixture(Path(path), detector.components)
        if len(detector.prints.digests):
            header, arrays = {"model": _digest(path)}, detector.prints.arrays()
            write_archive(pictures_file(path), _PICTURES_FORMAT, _PICTURES_VERSION, header, arrays)
    elif isinstance(detector, Detector):
        _save_templates(detector, path)
    else:
        from bovw.detection.yolo.network_file import packed

        write_archive(path, FORMAT, VERSION, *packed(cast("YoloDetector", detector)))


def load_detector(path: str | os.PathLike[str]) -> BaseDetector:
    """Read what `save_detector` of this or an earlier version wrote, or one of FFLD's models."""
    if starts_like_a_mixture(Path(path)):
        return PartDetector(Path(path).stem, read_mixture(Path(path)), prints=_prints_beside(path))
    with reading_archive(path, FORMAT, VERSION, (checkpoint.FORMAT, checkpoint.VERSION)) as archive:
        if archive.header.get("method") == "yolo":
            from bovw.detection.yolo.network_file import unpacked

            return unpacked(archive)
        if archive.header["format"] != FORMAT:
            raise ModelFileError(f"{path} is an unfinished run; repeat its command to finish it.")
        return _templates(archive)


def pictures_file(model: str | os.PathLike[str]) -> Path:
    """The file beside a part model that remembers its training pictures."""
    return Path(f"{os.fspath(model)}.pictures")


def _prints_beside(model: str | os.PathLike[str]) -> Prints:
    """Empty unless the file is there, whole, and was written for this very model."""
    with (
        suppress(ModelFileError),
        reading_archive(pictures_file(model), _PICTURES_FORMAT, _PICTURES_VERSION) as archive,
    ):
        if archive.header["model"] == _digest(model):
            return Prints.stored(archive)
    return Prints.none()


def _digest(model: str | os.PathLike[str]) -> str:
    return hashlib.sha256(Path(model).read_bytes()).hexdigest()


def _save_templates(detector: Detector, path: str | os.PathLike[str]) -> None:
    header: dict[str, Any] = {
        "name": detector.name,
        "pyramid": asdict(detector.pyramid),
        "mirror_pairs": detector.mirror_pairs,
        "templates": [{"bias": t.bias, "context": t.context} for t in detector.templates],
        "history": detector.history,
        "rescorer": None,
    }
    arrays = {f"{n}.weights": template.weights for n, template in enumerate(detector.templates)}
    arrays |= {f"{n}.mean": mean for n, mean in enumerate(detector.mean_positives)}
    if rescorer := detector.rescorer:
        svm = rescorer.svm
        header["rescorer"] = {"cells": rescorer.cells, "context": rescorer.context}
        header["rescorer"] |= {"bias": svm.bias, "gamma": svm.kernel.gamma}
        arrays |= {"rescorer.weights": svm.weights, "rescorer.basis": np.asarray(svm.basis)}
    write_archive(path, FORMAT, 1, header, arrays | detector.prints.arrays())


def _templates(archive: Archive) -> Detector:
    header = archive.header
    templates = [
        Template(archive.array(f"{n}.weights", -1, -1, 32), float(t["bias"]), int(t["context"]))
        for n, t in enumerate(header["templates"])
    ]
    pyramid = Pyramid(**header["pyramid"])
    counts = [(pyramid.cell, 1), (pyramid.interval, 1), (pyramid.padding, 0)]
    sound = all(isinstance(n, int) and low <= n <= 32 for n, low in counts)
    sound &= 0 < pyramid.finest <= pyramid.coarsest < np.inf and len(templates) > 0
    if not sound or any(not 0 <= 2 * t.context < min(t.weights.shape) for t in templates):
        raise ValueError("the templates or the pyramid are impossible")
    return Detector(
        str(header["name"]),
        templates,
        pyramid,
        bool(header["mirror_pairs"]),
        _rescorer(archive) if header["rescorer"] else None,
        [archive.array(f"{n}.mean", -1, -1, 3, dtype=np.uint8) for n in range(len(templates))],
        dict(header["history"]),
        Prints.stored(archive),
    )


def _rescorer(archive: Archive) -> Rescorer:
    facts = archive.header["rescorer"]
    (columns, rows), context = map(int, facts["cells"]), int(facts["context"])
    blank = appearance(
        np.zeros((1, 1, 3), np.uint8), np.array([0, 0, 1, 1]), (columns, rows), context
    )
    basis = archive.array("rescorer.basis", -1, len(blank))
    weights = archive.array("rescorer.weights", len(basis), dtype=float)
    svm = BinarySvm(1, weights, float(facts["bias"]), Kernel("rbf", float(facts["gamma"])), basis)
    return Rescorer((columns, rows), context, svm)
