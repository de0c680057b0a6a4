"""Classical object recognition with bags of visual words."""

from typing import TYPE_CHECKING

from bovw.lazy import exports

__version__ = "0.1.0"

_HOMES = {
    "BovwClassifier": "bovw.estimators.classifier",
    "DenseSift": "bovw.estimators.stages",
    "OneVersusAllSvm": "bovw.estimators.stages",
    "WordEncoder": "bovw.estimators.stages",
    "InputError": "bovw.errors",
    "load_images": "bovw.data.loader",
    "margins": "bovw.svm",
    "n_class_SVM_predict": "bovw.svm",
    "n_class_SVM_train": "bovw.svm",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = exports(__name__, _HOMES)

if TYPE_CHECKING:
    from bovw.data.loader import load_images as load_images
    from bovw.errors import InputError as InputError
    from bovw.estimators.classifier import BovwClassifier as BovwClassifier
    from bovw.estimators.stages import DenseSift as DenseSift
    from bovw.estimators.stages import OneVersusAllSvm as OneVersusAllSvm
    from bovw.estimators.stages import WordEncoder as WordEncoder
    from bovw.svm import margins as margins
    from bovw.svm import n_class_SVM_predict as n_class_SVM_predict
    from bovw.svm import n_class_SVM_train as n_class_SVM_train
