from .api.classifier import BovwClassifier as BovwClassifier
from .api.experiment import run as run
from .api.training import train as train
from .api.tuning import tune as tune
from .classification.estimators import DenseSift as DenseSift
from .classification.estimators import OneVersusAllSvm as OneVersusAllSvm
from .classification.estimators import WordEncoder as WordEncoder
from .classification.loader import load_images as load_images
from .search.index import PictureIndex as PictureIndex
from .support.errors import InputError as InputError
from .svm.one_versus_all import n_class_SVM_predict as n_class_SVM_predict
from .svm.one_versus_all import n_class_SVM_train as n_class_SVM_train
from .svm.scores import margins as margins

__version__: str
