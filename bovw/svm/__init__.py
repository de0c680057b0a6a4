"""One-versus-all support vector machines."""

from bovw.svm.one_versus_all import (
    BinarySvm,
    margins,
    n_class_SVM_predict,
    n_class_SVM_train,
)

__all__ = ["BinarySvm", "margins", "n_class_SVM_predict", "n_class_SVM_train"]
