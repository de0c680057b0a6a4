"""Finding identical files that can distort a result."""

from collections import defaultdict
from collections.abc import Sequence

from bovw.data.dataset import Picture


def find_duplicates(
    pictures: Sequence[Picture], hashes: Sequence[int], n_train: int
) -> list[list[str]]:
    """The names of identical pictures that lie in two classes, or in both training and test.

    `hashes` are those of the pictures' bytes. The first `n_train` pictures are for training.
    """
    rows_by_hash = defaultdict(list)
    for row, file_hash in enumerate(hashes):
        rows_by_hash[file_hash].append(row)
    duplicates = []
    for rows in rows_by_hash.values():
        roles = {(pictures[row].label, row < n_train) for row in rows}
        if len(roles) > 1:
            duplicates.append([pictures[row].name for row in rows])
    return duplicates
