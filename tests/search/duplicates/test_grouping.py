"""How copies are joined into groups."""

import cv2
import numpy as np

from bovw import PictureIndex
from tests.search.pictures import cover, groups_of, halved, invoice, photographed


def test_many_copies_are_all_found_and_form_one_group():
    rng = np.random.default_rng(0)
    index = PictureIndex()
    views = {"whole": cover(0), "cropped": np.rot90(cover(0)[70:, 30:]), "other": cover(1)}
    noisy = {
        f"{name} {n}": view // 2 + rng.integers(0, 4, view.shape, np.uint8)
        for name, view in views.items()
        for n in range(16)
    }
    index.add(noisy | {"corner": cover(0)[:110, :100]})
    assert [len(group) for group in index.duplicates()] == [32, 16]
    assert len(index.search(photographed(cover(1), 0)[0], top=20)) == 16


def test_a_crop_of_the_letterhead_does_not_join_two_invoices():
    (group,) = groups_of({"a": invoice(17), "b": invoice(42), "top": invoice(17)[:340]})
    assert group in (["a", "top"], ["b", "top"])


def test_a_grey_copy_heads_no_group():
    colour = cv2.applyColorMap(halved(cover(0)), cv2.COLORMAP_BONE)
    index = PictureIndex()
    index.add({"colour": colour, "grey": cover(0)})
    assert [pair.largest for pair in index.find_duplicates().pairs] == ["colour"]
