"""Dense SIFT on one core beside VLFeat's fast mode, on the same grids and scales."""

import time

import cv2
import numpy as np

from bovw import load_images
from bovw.features.sift import dense_sift
from experiments import vlfeat
from experiments.measure import command_line, publish

GRIDS = [  # size, step, scales
    (256, 4, (4, 6, 8)),
    (200, 4, (4, 6, 8, 10)),
    (200, 3, (4, 6, 8, 10)),
    (64, 2, (4, 6)),
    (640, 8, (8, 16)),
]


def milliseconds(sift, images, step, scales) -> float:
    start = time.perf_counter()
    for image in images:
        for cell in scales:
            sift(image, step, cell)
    return (time.perf_counter() - start) / len(images) * 1000


def main() -> None:
    data_path, rows = command_line(__doc__).parse_args().data_path, []
    cv2.setNumThreads(1)
    for size, step, scales in GRIDS:
        images = list(np.moveaxis(load_images(data_path, "1-30", size, per_class=1)[0], -1, 0))
        ours, theirs = (
            min(milliseconds(sift, images, step, scales) for _ in range(3))
            for sift in (dense_sift, vlfeat.dense_sift)
        )
        cosines = [vlfeat.cosines(image, step, cell) for image in images for cell in scales]
        rows.append(
            {"size": size, "step": step, "scales": " ".join(map(str, scales))}
            | {"bovw_ms": ours, "vlfeat_ms": theirs, "speedup": theirs / ours}
            | {"mean_cosine": np.concatenate(cosines).mean()}
        )
    publish("sift_speed", rows)


if __name__ == "__main__":
    main()
