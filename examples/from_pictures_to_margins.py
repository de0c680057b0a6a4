"""A bag of visual words, stage by stage, on scikit-learn's handwritten digits."""

import cv2
import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

from bovw import DenseSift, margins, n_class_SVM_predict, n_class_SVM_train

WORDS, CELLS = 100, 2

# 1. Pictures. Paths of your own files would do as well.
digits = load_digits()
pictures = [cv2.resize(image, (48, 48)) for image in digits.images[:400]]
labels = digits.target[:400]
train, test = slice(0, 200), slice(200, 400)

# 2. Descriptors: for each picture, SIFT's `values` (n, 128) at `positions` (n, 2) from 0 to 1.
described = [channels[0] for channels in DenseSift(size=48).transform(pictures)]

# 3. A vocabulary: the centres of k-means, learned from the training pictures alone.
sample = np.concatenate([sift.values for sift in described[train]])
vocabulary = KMeans(WORDS, n_init=1, random_state=0).fit(sample[::4])


# 4. Histograms: how often each word occurs in each cell of the picture.
def histogram(sift):
    words = vocabulary.predict(sift.values)
    column, row = (sift.positions * CELLS).astype(int).T
    counts = np.bincount((row * CELLS + column) * WORDS + words, minlength=CELLS**2 * WORDS)
    return np.sqrt(counts / counts.sum())  # the root keeps common words from drowning the rest


vectors = np.array([histogram(sift) for sift in described])

# 5. One SVM a class. The highest score wins.
models = n_class_SVM_train(vectors[train], labels[train])
predicted, scores = n_class_SVM_predict(vectors[test], models)

# 6. Margins: a picture's own score less its best other score. The lowest is the worst mistake.
margin = margins(scores, labels[test])
worst = margin.argmin()
print(f"The test error is {np.mean(predicted != labels[test]):.1%}.")
print(f"The worst is a {labels[test][worst]} taken for a {predicted[worst]}: {margin[worst]:.2f}.")
