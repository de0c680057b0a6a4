"""Trying every channel of a recipe on some training pictures, to learn which ones count."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from bovw.classification.mixing import learn_weights, share_of
from bovw.classification.settings import Settings
from bovw.classification.training_set import TrainingSet
from bovw.encoding.vectoriser import Vectoriser
from bovw.support.parallel import parallel_map
from bovw.support.progress import stage
from bovw.svm.calibration import ENOUGH, FOLDS
from bovw.svm.kernels import Kernel
from bovw.svm.problem import Problem

#: Encodes the training pictures at some positions, as they are or turned.
Encoder = Callable[[Vectoriser, np.ndarray, bool], np.ndarray]

#: Ample for a dozen weights.
MOST_PICTURES = 500
#: Larger sets show enough angles by themselves.
_MOST_TURNED = 3000
#: Turned copies are tried if the channels that see orientation have less than this share.
_UPRIGHT = 0.55
#: Turned copies may narrow the mean held-out margin by this much.
_NARROWER = 0.05
#: Limits on the training vectors together, and on the model's weights.
_VECTOR_BYTES, _MODEL_BYTES = 9e9, 250e6


class Audition:
    """The kernel matrix of each channel, for a sample of pictures and then their turned copies."""

    def __init__(
        self,
        plan: Vectoriser,
        data: TrainingSet,
        settings: Settings,
        encode: Encoder,
        n_jobs: int | None,
    ) -> None:
        self.data, self.settings, self.n_jobs = data, settings, n_jobs
        self.room = min(_VECTOR_BYTES / len(data.targets), _MODEL_BYTES / len(data.classes)) / 4
        self.start = np.array([channel.weight for channel in plan.channels])
        self.unweighted = _coarser(plan, 2 * self.room).weighted(np.ones(len(self.start)))
        #: The picture behind each row.
        self.origins = self.sample = _sample(data)
        self.vectors = [encode(self.unweighted, self.sample, False)]
        with stage("Weighing the channels"):
            self.grams = self._products(self.vectors[0], self.vectors[0])
            self.weights = self._weights(np.ones(len(self.sample), bool))
        self.vectoriser = self.unweighted.weighted(self.weights)
        is_upright = share_of("orientation", self.vectoriser.channels) >= _UPRIGHT
        can_turn = len(data.classes) > 1 and len(data.targets) <= _MOST_TURNED
        self.turning_harms = False
        if can_turn and not is_upright:
            self._try_turned(encode(self.unweighted, self.sample, True))

    @property
    def is_turned(self) -> bool:
        """Whether turned copies are trained on."""
        return len(self.origins) > len(self.sample)

    @property
    def is_whole(self) -> bool:
        """Whether the sample is every training picture."""
        return len(self.sample) == len(self.data.targets)

    def problem(self, held: np.ndarray | None = None) -> Problem:
        """On the kernel matrix alone. The pictures under `held` do not shape its weights."""
        weights = self.weights if held is None else self._weights(~held)
        gram = Kernel.of(self.settings).from_base(np.tensordot(weights, self.grams, 1))
        targets = np.unique(self.data.targets[self.origins], return_inverse=True)[1]
        costs, no_rows = self.data.weights[self.origins], np.empty((len(gram), 0))
        return Problem(no_rows, gram, targets, costs, self.settings, self.n_jobs)

    def weighted_vector(self, picture: int, is_turned: bool) -> np.ndarray | None:
        """What `vectoriser` gives for a picture, if it is in the sample."""
        row = self.sample.searchsorted(picture)
        if row == len(self.sample) or self.sample[row] != picture:
            return None
        vector, factors = self.vectors[int(is_turned)][row], self.weights.astype(np.float32) ** 0.5
        parts = zip(self.unweighted.spans(), factors, strict=True)
        return np.concatenate([vector[span] * factor for span, factor in parts if factor])

    def _products(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        spans = self.unweighted.spans()
        products = parallel_map(lambda span: a[:, span] @ b[:, span].T, spans, self.n_jobs)
        return np.array(list(products), float)

    def _weights(self, used: np.ndarray) -> np.ndarray:
        rows, pictures = np.flatnonzero(used), self.sample[used]
        targets, groups = self.data.targets[pictures], self.data.groups[pictures]
        weights = learn_weights(self.grams[:, rows[:, None], rows], targets, groups, self.start)
        has_words = np.array([c.encoding.words > 1 for c in self.unweighted.channels])
        if not weights[has_words].any():  # means alone would leave `explain` nothing to show
            weights[has_words.argmax()] = 0.01
        lengths = np.array([channel.length for channel in self.unweighted.channels])
        for least_worth in np.argsort(weights / lengths)[:-1]:
            if lengths[weights > 0].sum() > self.room:
                weights[least_worth] = 0
        return weights / weights.sum()

    def _try_turned(self, turned: np.ndarray) -> None:
        """Keep the copies, unless they do harm on the pictures as they are."""
        before, plain = self._margins(), self.grams
        across, among = self._products(self.vectors[0], turned), self._products(turned, turned)
        self.grams = np.block([[plain, across], [across.swapaxes(1, 2), among]])
        self.origins = np.tile(self.sample, 2)
        self.turning_harms = _is_worse(self._margins(), before)
        if self.turning_harms:
            self.grams, self.origins = plain, self.sample
        else:
            self.vectors.append(turned)

    def _margins(self) -> np.ndarray:
        """Of the pictures that can be held out, as they are."""
        problem, count = self.problem(), len(self.sample)
        scores = problem.held_out(self.data.groups[self.origins], FOLDS, ENOUGH)[:count]
        is_own = problem.targets[:count, None] == np.arange(scores.shape[1])
        margins = scores[is_own] - np.where(is_own, -np.inf, scores).max(axis=1)
        return margins[~np.isnan(margins)]


def _is_worse(margins: np.ndarray, before: np.ndarray) -> bool:
    """A few pictures may show no error when 6 and 9 are muddled, but their margins narrow."""
    errors = (before < 0).sum()
    has_more_errors = (margins < 0).sum() > errors + 1 + np.sqrt(errors)
    return bool(has_more_errors or (before - margins).sum() > _NARROWER * len(margins))


def turned_copy(image: np.ndarray, index: int) -> np.ndarray:
    """The image at an angle of its own. Its black corners teach the model to overlook such."""
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 20 + 137.5 * index, 1)
    return cv2.warpAffine(image, turn, (width, height))


def _sample(data: TrainingSet) -> np.ndarray:
    """Every picture, or distinct ones of each class; of very many classes, only some."""
    if len(data.targets) <= MOST_PICTURES:
        return np.arange(len(data.targets))
    rng = np.random.default_rng(0)
    distinct = rng.permutation(np.unique(data.groups, return_index=True)[1])
    classes = rng.permutation(len(data.classes))[: MOST_PICTURES // 5]
    quota = MOST_PICTURES // len(classes)
    return np.sort(np.concatenate([distinct[data.targets[distinct] == c][:quota] for c in classes]))


def _coarser(plan: Vectoriser, room: float) -> Vectoriser:
    """With fewer cells, down to 2 a side, until its vector has at most this length."""
    side = max(max(channel.encoding.cells) for channel in plan.channels) - 1
    if plan.length <= room or side < 2:
        return plan
    channels = [
        replace(c, encoding=replace(c.encoding, cells=(min(side, max(c.encoding.cells)),)))
        for c in plan.channels
    ]
    return _coarser(replace(plan, channels=channels), room)
