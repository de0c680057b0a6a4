from pathlib import Path

import pytest

from bovw.data.annotations.picture_finder import PictureFinder


@pytest.mark.parametrize("suffix", [".jpg", ".jpe", ".jp2", ".dib"])
def test_a_moved_picture_is_found_with_any_picture_suffix(suffix):
    moved = Path(f"new/a{suffix}")
    moved.parent.mkdir()
    moved.touch()
    assert PictureFinder(Path(), [moved]).find(f"old/a{suffix}") == moved
