"""What users would pick instead of this package, on the same classes and split. Prints JSON.

opencv  cv2.SIFT on a grid, 400 scikit-learn k-means words, one histogram, RBF SVM.
vlfeat  VLFeat's PHOW recipe: its C dense SIFT on every core, 600 Faiss k-means words,
        2×2 and 4×4 cells, and a linear SVM on the chi-squared feature map.

    python -m experiments.peers vlfeat DATA_PATH --classes 11-20
"""

import argparse
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from bovw.data.class_choice import choose_classes
from bovw.data.class_folders import class_folders, data_root
from experiments import vlfeat

SIZE = 200


def read(path: Path) -> np.ndarray:
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    return cv2.resize(grey, (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def opencv_peer(train: list[Path], labels: list[int]):
    """Train, and return the function that classifies a list of files."""
    from sklearn.cluster import KMeans

    sift, along = cv2.SIFT.create(), range(5, SIZE, 10)
    grid = [cv2.KeyPoint(x, y, s, 0) for s in (4, 8, 12, 16) for y in along for x in along]

    def describe(paths):
        return [sift.compute(read(path), grid)[1] for path in paths]

    def histograms(described):
        counts = np.array([np.bincount(kmeans.predict(d), minlength=400) for d in described])
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)

    described, rng = describe(train), np.random.default_rng(0)
    sample = np.vstack([rng.choice(d, 100_000 // len(train), replace=False) for d in described])
    kmeans = KMeans(400, n_init=1, random_state=0).fit(sample)
    svm = OneVsRestClassifier(SVC(C=10)).fit(histograms(described), labels)
    return lambda paths: svm.predict(histograms(describe(paths)))


def vlfeat_peer(train: list[Path], labels: list[int]):
    """Train, and return the function that classifies a list of files."""
    import faiss
    from sklearn.kernel_approximation import AdditiveChi2Sampler
    from threadpoolctl import threadpool_limits

    pool, kmeans = ThreadPoolExecutor(os.cpu_count()), faiss.Kmeans(128, 600, niter=20, seed=0)

    def phow(path):
        image = read(path)
        scales = [vlfeat.dense_sift(image, 3, cell) for cell in (4, 6, 8, 10)]
        return np.vstack([values for values, _ in scales]), np.vstack([xy for _, xy in scales])

    def sample(index):
        return np.random.default_rng(index).choice(phow(train[index])[0], 3333)

    def encode(path):
        faiss.omp_set_num_threads(1)
        values, centres = phow(path)
        words, levels = kmeans.index.search(values, 1)[1].ravel(), []
        for side in (2, 4):
            column, row = (centres * (side / SIZE)).astype(int).T
            levels.append(np.bincount((row * side + column) * 600 + words, minlength=side**2 * 600))
        return (np.concatenate(levels) / (2 * len(words))).astype(np.float32)

    def features(paths):
        with threadpool_limits(1):
            return AdditiveChi2Sampler().fit_transform(np.array(list(pool.map(encode, paths))))

    kmeans.train(np.vstack(list(pool.map(sample, np.linspace(0, len(train) - 1, 30, dtype=int)))))
    known = features(train)
    svm = OneVsRestClassifier(SVC(C=10, kernel="precomputed")).fit(known @ known.T, labels)
    return lambda paths: svm.predict(features(paths) @ known.T)


def main() -> None:
    peers = {"opencv": opencv_peer, "vlfeat": vlfeat_peer}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("data_path")
    parser.add_argument("--classes", default="11-20")
    parser.add_argument("--train", type=int, default=20)
    parser.add_argument("--test", type=int, default=20)
    parser.add_argument("--seed", type=int)
    options = parser.parse_args()

    folders = list(class_folders(data_root(options.data_path)).values())
    train, test = {}, {}
    for label in choose_classes([folder.name for folder in folders], options.classes):
        files = sorted(folders[label].glob("*.jpg"))
        if options.seed is not None:
            np.random.default_rng([options.seed, label]).shuffle(files)
        train |= dict.fromkeys(files[: options.train], label)
        test |= dict.fromkeys(files[options.train :][: options.test], label)
    classify = peers[options.peer](list(train), list(train.values()))
    start, truth = time.perf_counter(), np.array(list(test.values()))
    right = classify(list(test)) == truth
    result = {
        "test_error": 1 - right.mean(),
        "mean_class_accuracy": np.mean([right[truth == label].mean() for label in set(truth)]),
        "images_per_second": len(test) / (time.perf_counter() - start),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
