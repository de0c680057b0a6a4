"""The SVMs' parameters."""

from dataclasses import dataclass

from bovw.support.parameters import Parameters, parameter

#: Kernels that compare histograms bin by bin, and need values of at least zero.
ADDITIVE = ("chi2", "intersection")
#: The usual and the largest number of folds in a cross-validation.
FOLDS = 5
MOST_FOLDS = 100


@dataclass(kw_only=True, eq=False)
class SvmSettings(Parameters):
    """The settings for training the SVMs. kernels.py has each kernel's formula."""

    kernel: str = parameter(
        "linear", "the SVM's kernel", choices=("linear", "rbf", "poly", "chi2", "intersection")
    )
    C: float = parameter(10.0, "the SVM's cost of a training error", 1e-6, 1e6)
    gamma: float = parameter(0.1, "how narrow the rbf kernel is", 1e-12, 1e6)
    degree: int = parameter(2, "degree of the poly kernel", 1, 10)
    loss: str = parameter(
        "hinge", "the SVM's loss; squared solves all classes at once", choices=("hinge", "squared")
    )
