"""Training a bag-of-visual-words classifier (Csurka et al. 2004). `fit` is the whole method.

A picture is treated as a text is: as a bag of words, whose counts tell what it is about. Pictures
have no words, so a vocabulary of typical patches is learned first.

A channel is one kind of descriptor with its own vocabulary. The default model has two, dense SIFT
and colour, and a picture's vector is their two histograms end to end.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bovw.classification.channels import build_channels
from bovw.classification.model import Model
from bovw.classification.novelty import learn_novelty
from bovw.classification.settings import Settings, recipe_of
from bovw.classification.stages import encode, sample_descriptors
from bovw.classification.training_set import TrainingSet
from bovw.classification.weighting.kernels import ChannelKernels
from bovw.classification.weighting.weigh import Weighting, weigh_channels
from bovw.encoding.channel import Channel
from bovw.encoding.learning import learn_vocabularies
from bovw.encoding.vectoriser import Vectoriser
from bovw.support.parallel import single_threaded_libraries
from bovw.support.progress import stage
from bovw.svm.calibration import is_uneven, learn_calibration, no_calibration
from bovw.svm.cross_validation import ENOUGH_TO_CALIBRATE, held_out_scores
from bovw.svm.one_versus_all import constant_svm, n_class_SVM_train
from bovw.svm.problem import Problem, kernel_matrix
from bovw.svm.settings import FOLDS, SvmSettings


def fit(
    pictures: TrainingSet, channels: Sequence[Channel], settings: Settings, n_jobs: int | None
) -> Fitted:
    """Learn the visual words and the SVMs from labelled pictures, in four stages."""
    # 1. Describe small patches all over the pictures with dense SIFT, and keep a random sample.
    samples = sample_descriptors(pictures, channels, n_jobs)

    # 2. Cluster the sample by k-means. The centre of each cluster is a visual word.
    vocabularies = learn_vocabularies(samples, channels, n_jobs)
    vectoriser = Vectoriser(pictures.preprocessing, channels, vocabularies)

    # Only the presets `auto` and `pretrained` go on to learn how much each channel counts.
    weighting = Weighting(pictures, vectoriser)
    if recipe_of(settings).learns_weights:
        weighting = weigh_channels(pictures, vectoriser, settings, n_jobs)
        pictures = weighting.pictures  # with rotated copies, if those help
        vectoriser = weighting.vectoriser

    # 3. Encode each picture as one vector: the histogram of the words nearest to its patches.
    vectors = encode(pictures, vectoriser, settings.kernel, n_jobs, known=weighting.vectors)

    # 4. Train one SVM for each class, which tells that class's vectors from all the others.
    with stage("Training the SVMs"):
        gram = weighting.gram  # the similarity of every two pictures, if it is known already
        if gram is None:
            gram = kernel_matrix(vectors, settings, n_jobs)
        if len(pictures.classes) == 1:
            svms = [constant_svm(pictures.classes[0], vectoriser.length, settings)]
        else:
            svms = n_class_SVM_train(
                vectors,
                pictures.labels,
                **SvmSettings.of(settings).values(),
                gram=gram,
                sample_weight=pictures.weights,
                n_jobs=n_jobs,
            )

    calibration = no_calibration(len(svms))
    model = Model(settings, vectoriser, svms, calibration, pictures.class_sizes, weighting.findings)
    return Fitted(model, pictures, vectors, gram, weighting.kernels)


@dataclass(frozen=True)
class Fitted:
    """A model, with what cross-validation can reuse from its training."""

    model: Model
    #: What was trained on, which includes any rotated copies.
    pictures: TrainingSet
    #: Their vectors (N, D), and their kernel matrix (N, N) unless there are too many for one.
    vectors: np.ndarray
    gram: np.ndarray | None
    #: Each channel's own kernel matrix, if the channels' weights were learned from all pictures.
    channel_kernels: ChannelKernels | None
    #: The scores from `score_held_out`, once the model is calibrated.
    held_out: np.ndarray | None = None


def train_model(pictures: TrainingSet, settings: Settings, n_jobs: int | None) -> Fitted:
    """Train a model that also gives probabilities, and tells when a picture is unknown.

    Both are learned by cross-validation, so `pictures` must have been through `group_near_copies`.
    """
    fitted = fit(pictures, build_channels(settings), settings, n_jobs)
    with stage("Calibrating the scores"):
        return add_novelty(calibrate(fitted, n_jobs))


def calibrate(fitted: Fitted, n_jobs: int | None) -> Fitted:
    """Learn to make the scores fair to small classes, and to turn them into probabilities."""
    held_out = score_held_out(fitted, n_jobs)
    with single_threaded_libraries():
        calibration = learn_calibration(held_out, fitted.pictures.targets[: len(held_out)])
    model = replace(fitted.model, calibration=calibration)
    return replace(fitted, model=model, held_out=held_out)


def calibrate_if_uneven(fitted: Fitted, n_jobs: int | None) -> Fitted:
    """Calibrate a model only if its classes differ in size. Otherwise no prediction can change."""
    if not is_uneven(fitted.pictures.targets):
        return fitted
    with stage("Calibrating the scores"):
        return calibrate(fitted, n_jobs)


def add_novelty(fitted: Fitted) -> Fitted:
    """Let a calibrated model notice pictures of unknown classes, and its own training pictures."""
    assert fitted.held_out is not None
    pictures = fitted.pictures
    scores = fitted.model.calibration.adjust(fitted.held_out)
    with single_threaded_libraries():
        novelty = learn_novelty(fitted.vectors, scores, pictures.groups, pictures.least_contrast)
    novelty = replace(novelty, usual_scale=pictures.usual_scale)
    model = replace(fitted.model, novelty=novelty, fingerprints=pictures.fingerprints)
    return replace(fitted, model=model)


def score_held_out(
    fitted: Fitted, n_jobs: int | None, n_folds: int = FOLDS, enough: int = ENOUGH_TO_CALIBRATE
) -> np.ndarray:
    """Each picture's scores (N, M) from SVMs that were trained without it, or else NaN.

    No more folds are run once `enough` pictures have scores. Rotated copies are trained on, but
    have no row here.
    """
    pictures = fitted.pictures
    if len(pictures.classes) == 1:
        return np.ones((len(pictures), 1))
    problem = Problem(
        vectors=fitted.vectors,
        gram=fitted.gram,
        targets=pictures.targets,
        weights=pictures.weights,
        settings=fitted.model.settings,
        n_jobs=n_jobs,
    )
    return held_out_scores(problem, pictures.groups, n_folds, enough)[: pictures.n_originals]
