"""The peer of `pretrained`: logistic regression on a frozen network's class token. Prints JSON.

It is plain transformers in float32, at the network's own 224 pixels, in batches of 8.

    python -m experiments.probe FOLDER    # holds train/ and test/
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from transformers import AutoImageProcessor, AutoModel

BACKBONE = "facebook/dinov2-small"


def main() -> None:
    processor = AutoImageProcessor.from_pretrained(BACKBONE, local_files_only=True)
    network = AutoModel.from_pretrained(BACKBONE, local_files_only=True).eval()

    @torch.inference_mode()
    def tokens(split):
        paths, found = sorted(Path(sys.argv[1], split).glob("*/*")), []
        for start in range(0, len(paths), 8):
            images = [Image.open(path).convert("RGB") for path in paths[start : start + 8]]
            found.append(network(**processor(images, return_tensors="pt")).pooler_output.numpy())
        return np.vstack(found), [path.parent.name for path in paths]

    accuracy = LogisticRegression(max_iter=1000).fit(*tokens("train")).score(*tokens("test"))
    print(json.dumps({"test_error": 1 - accuracy}))


if __name__ == "__main__":
    main()
