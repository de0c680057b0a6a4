"""The peer of `bovw search`: RootSIFT in a Faiss IVF-PQ index, votes, then RANSAC. Prints JSON.

    python -m experiments.search_peer PHOTOS FOLDER...

It sees pictures at up to 640 pixels, keeps 1,000 keypoints, and always names a picture.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
import faiss
import numpy as np

MAX_SIDE = 640
MAX_KEYPOINTS = 1000
TRAINING_SAMPLE = 50_000
#: A descriptor votes for those of its neighbours that are nearer than this share of the last.
NEIGHBOURS = 6
MAX_DISTANCE_RATIO = 0.9
#: This many of the pictures with most votes are verified.
SHORT_LIST = 10
MIN_PAIRS = 6
RANSAC_PIXELS = 6


def root_sift(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The positions (n, 2) and RootSIFT descriptors (n, 128) of a picture's keypoints."""
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if max(image.shape) > MAX_SIDE:
        factor = MAX_SIDE / max(image.shape)
        image = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    keypoints, sift = cv2.SIFT.create(MAX_KEYPOINTS).detectAndCompute(image, None)
    if not keypoints:
        return np.empty((0, 2), np.float32), np.empty((0, 128), np.float32)
    positions = np.array([keypoint.pt for keypoint in keypoints], np.float32)
    return positions, cv2.sqrt(sift / sift.sum(axis=1)[:, None])


class Peer(NamedTuple):
    """A Faiss index of many pictures' descriptors, and where each descriptor came from."""

    index: faiss.Index
    paths: list[Path]
    #: For each descriptor, the number of its picture (n,) and its position there (n, 2).
    picture_of: np.ndarray
    positions: np.ndarray

    def answer(self, photo: Path) -> str:
        """The path of the picture that has most inliers with the photo."""
        positions, descriptors = root_sift(photo)
        distances, ids = self.index.search(descriptors, NEIGHBOURS)
        is_vote = (ids >= 0) & (distances < MAX_DISTANCE_RATIO * distances[:, [-1]])
        voters, _ = np.nonzero(is_vote)
        ids = ids[is_vote]
        voted_for = self.picture_of[ids]
        short_list = np.bincount(voted_for, minlength=1).argsort()[::-1][:SHORT_LIST]
        inliers = []
        for picture in short_list:
            votes = voted_for == picture
            inliers.append(count_inliers(self.positions[ids[votes]], positions[voters[votes]]))
        return str(self.paths[short_list[np.argmax(inliers)]])


def build_peer(paths: list[Path], pool: ThreadPoolExecutor) -> Peer:
    """Describe the pictures, and index their descriptors."""
    positions, descriptors = zip(*pool.map(root_sift, paths), strict=True)
    picture_of = np.repeat(np.arange(len(paths)), list(map(len, positions)))
    rows = np.vstack(descriptors)
    index = faiss.index_factory(128, "IVF1024,PQ32x4fs")
    index.train(rows[np.random.default_rng(0).choice(len(rows), TRAINING_SAMPLE, replace=False)])
    index.add(rows)
    index.nprobe = 8
    return Peer(index, paths, picture_of, np.vstack(positions))


def count_inliers(in_reference: np.ndarray, in_photo: np.ndarray) -> int:
    """The number of distinct points of the photo (n, 2) that agree on one homography."""
    pairs = np.unique(np.stack([in_reference, in_photo], axis=1), axis=0)
    if len(pairs) < MIN_PAIRS:
        return 0
    in_reference, in_photo = pairs[:, 0].copy(), pairs[:, 1].copy()
    _, mask = cv2.findHomography(in_reference, in_photo, cv2.USAC_FAST, RANSAC_PIXELS)
    if mask is None:
        return 0
    return len(np.unique(in_photo[mask[:, 0] == 1], axis=0))


def jpegs_in(folder: str) -> list[Path]:
    return sorted(Path(folder).rglob("*.jpg"))


def main() -> None:
    cv2.setNumThreads(1)
    photos = jpegs_in(sys.argv[1])
    references = []
    for folder in sys.argv[2:]:
        references += jpegs_in(folder)
    with ThreadPoolExecutor(2) as pool:
        start = time.perf_counter()
        peer = build_peer(references, pool)
        indexed = time.perf_counter()
        answers = list(pool.map(peer.answer, photos))
    seconds = {"index_seconds": indexed - start, "search_seconds": time.perf_counter() - indexed}
    print(json.dumps({"answers": answers, **seconds}))


if __name__ == "__main__":
    main()
