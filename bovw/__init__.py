"""Classical object recognition with bags of visual words."""

from typing import TYPE_CHECKING

from bovw.lazy import exports

__version__ = "0.1.0"

_HOMES = {
    "BovwClassifier": "bovw.classification.classifier",
    "DenseSift": "bovw.classification.stages",
    "OneVersusAllSvm": "bovw.classification.stages",
    "WordEncoder": "bovw.classification.stages",
    "InputError": "bovw.support.errors",
    "load_images": "bovw.data.loader",
    "margins": "bovw.svm",
    "n_class_SVM_predict": "bovw.svm",
    "n_class_SVM_train": "bovw.svm",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = exports(__name__, _HOMES)

if TYPE_CHECKING:
    from bovw.classification.classifier import BovwClassifier as BovwClassifier
    from bovw.classification.stages import DenseSift as DenseSift
    from bovw.classification.stages import OneVersusAllSvm as OneVersusAllSvm
    from bovw.classification.stages import WordEncoder as WordEncoder
    from bovw.data.loader import load_images as load_images
    from bovw.support.errors import InputError as InputError
    from bovw.svm import margins as margins
    from bovw.svm import n_class_SVM_predict as n_class_SVM_predict
    from bovw.svm import n_class_SVM_train as n_class_SVM_train
