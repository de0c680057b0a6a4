"""Images as one array, for courses and notebooks that want to see them all at once."""

from pathlib import Path

import numpy as np

from bovw.data.class_choice import ClassChoice
from bovw.data.dataset import from_folders
from bovw.data.pictures import Preprocessing, digests
from bovw.features.settings import DescriptorSettings
from bovw.support.disk_cache import Arrays, cached, fingerprint
from bovw.support.parallel import parallel_map


def load_images(
    data_path: str | Path,
    class_indices: ClassChoice = "all",
    size: int = 256,
    per_class: int | None = None,
    use_cache: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Load the chosen classes as grey uint8 images (S, S, N) and their class numbers (N,).

    S is `size`, and class numbers start at 1. Classes come in the order given, and each gives its
    first `per_class` files, or all of them.
    """
    size = DescriptorSettings.rules()["size"].check("size", size)
    preprocessing = Preprocessing(size)
    dataset = from_folders(data_path)
    pictures = []
    for members in dataset.select(class_indices).values():
        pictures += members[:per_class]
    sources = [picture.source for picture in pictures]
    numbers = {name: position + 1 for position, name in enumerate(dataset.classes)}

    def compute() -> Arrays:
        images = parallel_map(preprocessing.image, sources, n_jobs=-1)
        # With a whole image as its item, fromiter fills an array (N, S, S) without a second copy.
        one_image = np.dtype((np.uint8, (size, size)))
        return {"images": np.fromiter(images, one_image, len(sources))}

    if use_cache:
        arrays = cached(fingerprint("images", size, digests(sources)), compute)
    else:
        arrays = compute()
    class_numbers = np.array([numbers[picture.label] for picture in pictures])
    return np.moveaxis(arrays["images"], 0, -1), class_numbers
