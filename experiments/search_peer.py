"""The peer of `bovw search`: RootSIFT in a Faiss IVF-PQ index, votes, then RANSAC. Prints JSON.

    python -m experiments.search_peer PHOTOS FOLDER...

It sees pictures at up to 640 pixels, keeps 1,000 keypoints, and always names a picture.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import faiss
import numpy as np


def root_sift(path: Path) -> tuple[np.ndarray, np.ndarray]:
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if max(image.shape) > 640:
        factor = 640 / max(image.shape)
        image = cv2.resize(image, None, None, factor, factor, cv2.INTER_AREA)
    keypoints, sift = cv2.SIFT.create(1000).detectAndCompute(image, None)
    places = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2)
    return places, cv2.sqrt(sift / sift.sum(axis=1)[:, None]) if keypoints else places[:, [0] * 128]


class Peer:
    def __init__(self, paths: list[Path], pool: ThreadPoolExecutor) -> None:
        places, descriptors = zip(*pool.map(root_sift, paths), strict=True)
        self.paths, self.places = paths, np.vstack(places)
        self.picture_of = np.repeat(np.arange(len(paths)), list(map(len, places)))
        rows = np.vstack(descriptors)
        self.index = faiss.index_factory(128, "IVF1024,PQ32x4fs")
        self.index.train(rows[np.random.default_rng(0).choice(len(rows), 50_000, replace=False)])
        self.index.add(rows)
        self.index.nprobe = 8

    def answer(self, photo: Path) -> str:
        places, descriptors = root_sift(photo)
        distances, ids = self.index.search(descriptors, 6)
        asked, rank = np.nonzero((ids >= 0) & (distances < 0.9 * distances[:, [-1]]))
        ids = ids[asked, rank]
        voted = self.picture_of[ids]
        short_list = np.bincount(voted, minlength=1).argsort()[::-1][:10]
        support = [
            inliers(self.places[ids[voted == n]], places[asked[voted == n]]) for n in short_list
        ]
        return str(self.paths[short_list[np.argmax(support)]])


def inliers(in_reference: np.ndarray, in_photo: np.ndarray) -> int:
    pairs = np.unique(np.stack([in_reference, in_photo], axis=1), axis=0)
    if len(pairs) < 6:
        return 0
    _, mask = cv2.findHomography(pairs[:, 0].copy(), pairs[:, 1].copy(), cv2.USAC_FAST, 6)
    return 0 if mask is None else len(np.unique(pairs[mask[:, 0] == 1, 1], axis=0))


def main() -> None:
    cv2.setNumThreads(1)
    photos, *folders = (sorted(Path(folder).rglob("*.jpg")) for folder in sys.argv[1:])
    with ThreadPoolExecutor(2) as pool:
        start = time.perf_counter()
        peer = Peer([path for paths in folders for path in paths], pool)
        indexed = time.perf_counter()
        answers = list(pool.map(peer.answer, photos))
    seconds = {"index_seconds": indexed - start, "search_seconds": time.perf_counter() - indexed}
    print(json.dumps({"answers": answers, **seconds}))


if __name__ == "__main__":
    main()
