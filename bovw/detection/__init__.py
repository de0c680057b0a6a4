"""Finding objects with HOG templates, part models or a YOLO network."""

from typing import TYPE_CHECKING

from bovw.lazy import exports

_HOMES = {
    "Detections": "bovw.detection.boxes",
    "Detector": "bovw.detection.detector",
    "DetectorSettings": "bovw.detection.settings",
    "Evaluation": "bovw.detection.evaluation",
    "PartDetector": "bovw.detection.parts.detector",
    "PartSettings": "bovw.detection.settings",
    "YoloSettings": "bovw.detection.settings",
    "evaluate": "bovw.detection.scoring",
    "hog": "bovw.features.hog",
    "load_detector": "bovw.detection.detector_file",
    "read_crops": "bovw.data.annotations",
    "read_scenes": "bovw.data.annotations",
    "save_detector": "bovw.detection.detector_file",
    "suppress": "bovw.detection.boxes",
    "train_detector": "bovw.detection.training",
    "train_parts": "bovw.detection.parts.training",
    "train_yolo": "bovw.detection.yolo.training",
}
__all__ = [name for name in _HOMES if name != "train_yolo"]  # `import *` needs no PyTorch
__getattr__, __dir__ = exports(__name__, _HOMES)

if TYPE_CHECKING:
    from bovw.data.annotations import read_crops as read_crops
    from bovw.data.annotations import read_scenes as read_scenes
    from bovw.detection.boxes import Detections as Detections
    from bovw.detection.boxes import suppress as suppress
    from bovw.detection.detector import Detector as Detector
    from bovw.detection.detector_file import load_detector as load_detector
    from bovw.detection.detector_file import save_detector as save_detector
    from bovw.detection.evaluation import Evaluation as Evaluation
    from bovw.detection.parts.detector import PartDetector as PartDetector
    from bovw.detection.parts.training import train_parts as train_parts
    from bovw.detection.scoring import evaluate as evaluate
    from bovw.detection.settings import DetectorSettings as DetectorSettings
    from bovw.detection.settings import PartSettings as PartSettings
    from bovw.detection.settings import YoloSettings as YoloSettings
    from bovw.detection.training import train_detector as train_detector
    from bovw.detection.yolo.training import train_yolo as train_yolo
    from bovw.features.hog import hog as hog
