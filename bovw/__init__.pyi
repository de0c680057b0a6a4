from .classification.classifier import BovwClassifier as BovwClassifier
from .classification.loader import load_images as load_images
from .classification.stages import DenseSift as DenseSift
from .classification.stages import OneVersusAllSvm as OneVersusAllSvm
from .classification.stages import WordEncoder as WordEncoder
from .search.index import PictureIndex as PictureIndex
from .support.errors import InputError as InputError
from .svm.one_versus_all import margins as margins
from .svm.one_versus_all import n_class_SVM_predict as n_class_SVM_predict
from .svm.one_versus_all import n_class_SVM_train as n_class_SVM_train

__version__: str
