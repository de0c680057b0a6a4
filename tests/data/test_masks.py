import pytest

from tests.data.helpers import make_folders, read_folders


@pytest.mark.parametrize(
    "masks",
    [
        "mask/a",
        "masks",
        "a/masks",
        "ground_truth/b/1.jpg",
        "a/1_mask.png",
        "b/1_gtFine.png",
        "a/SegmentationClass",
        "a/out/1_mask.png",
    ],
)
def test_masks_are_left_out_and_counted(masks):
    make_folders("a b")
    make_folders(masks, mask=True)
    found, remarks = read_folders()
    assert found == {"a": "a", "b": "b"}
    assert "left out 1 mask" in remarks


def test_one_flat_picture_does_not_make_masks_of_a_class():
    make_folders("bare mask/1.png mask/2.png")
    make_folders("mask/0.png", mask=True)
    assert read_folders()[0] == {"bare": "bare", "mask": "mask mask"}


def test_flat_classes_may_be_named_like_masks():
    make_folders("label_0 label_1", mask=True)
    assert list(read_folders()[0]) == ["label_0", "label_1"]


def test_silhouettes_are_no_masks():
    make_folders("a b", mask=True)
    assert read_folders() == ({"a": "a", "b": "b"}, "")
