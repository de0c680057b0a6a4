"""The pixels that an index keeps of pictures that were added by name."""

import pytest

from bovw import PictureIndex
from tests.helpers import ROOT
from tests.search.pictures import cover, halved, invoice, write


def test_arrays_and_named_files_are_compared_after_saving():
    write("file.png", halved(invoice(17)))
    index = PictureIndex()
    index.add({"a": invoice(17), "b": invoice(42), "named": "file.png"})
    index.save("c.index")
    assert PictureIndex.load("c.index").duplicates() == [["a", "named"]]


def test_arrays_in_a_version_1_file_are_compared_once_they_are_added_again():
    index = PictureIndex.load(ROOT / "tests/fixtures/v1_covers.index")
    index.add({"copy": halved(cover(1))})
    with pytest.warns(UserWarning, match="3 pictures left out .* kept no pixels"):
        assert index.duplicates() == []
    index.save("again.index")
    index = PictureIndex.load("again.index")
    assert index.add({str(seed): cover(seed) for seed in range(3)}) == ["0", "1", "2"]
    assert index.duplicates() == [["1", "copy"]]
