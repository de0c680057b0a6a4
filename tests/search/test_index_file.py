"""Index files of every version, and damaged ones."""

from pathlib import Path

import numpy as np
import pytest

from bovw import InputError, PictureIndex
from bovw.search.index_file import VERSION
from tests.helpers import ROOT
from tests.search.pictures import cover, photographed


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_files_of_every_version_are_searched(version):
    index = PictureIndex.load(ROOT / f"tests/fixtures/v{version}_covers.index")
    photo, outline = photographed(cover(1), 5)
    (match,) = index.search(photo)
    assert (index.paths, match.path) == (["0", "1", "2"], "1")
    np.testing.assert_allclose(match.outline, outline, atol=8)


def test_damage_is_named(index):
    index.save("whole.index")
    Path("cut.index").write_bytes(Path("whole.index").read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged"):
        PictureIndex.load("cut.index")
