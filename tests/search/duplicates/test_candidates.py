"""Finding a copy among look-alikes."""

import cv2

from tests.search.pictures import (
    groups_of,
    invoice,
)


def test_invoices_that_differ_in_one_digit_are_none_and_a_copy_is_found_among_them():
    pages = {str(total): invoice(total) for total in range(120, 128)}
    copy = cv2.resize(pages["125"], (300, 360), interpolation=cv2.INTER_AREA)
    assert groups_of(pages | {"copy": copy}) == [["125", "copy"]]
