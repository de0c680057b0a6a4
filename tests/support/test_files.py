"""A failed write costs no work."""

import errno

import pytest

from bovw.support.files import atomic_write


def test_a_full_disk_names_the_file_and_leaves_the_old_one(tmp_path):
    path = tmp_path / "out" / "model.npz"
    path.parent.mkdir()
    path.write_text("old")
    with pytest.raises(OSError, match=r"No space.*model\.npz"), atomic_write(path):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
