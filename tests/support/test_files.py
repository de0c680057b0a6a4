"""A failed write costs no work."""

import errno
import os
import stat
from pathlib import Path

import pytest

from bovw.support.files import atomic_write, locked, write_all_or_none, write_text

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and modes")


def test_a_full_disk_names_the_file_and_leaves_the_old_one(tmp_path):
    path = tmp_path / "out" / "model.npz"
    path.parent.mkdir()
    path.write_text("old")
    with pytest.raises(OSError, match=r"No space.*model\.npz"), atomic_write(path):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_link_and_a_mode_are_kept(mode):
    target, link = Path("store/model"), Path("latest")
    write_text(target, "old")
    target.chmod(mode)
    link.symlink_to(target)
    with atomic_write(link) as file:
        assert stat.S_IMODE(os.stat(file.fileno()).st_mode) == mode
        file.write(b"new")
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", mode)
    assert locked(link).lock_file == locked(target).lock_file


@posix_only
def test_a_link_to_nothing_gets_its_target():
    Path("latest").symlink_to("model")
    write_text(Path("latest"), "new")
    assert Path("model").read_text() == "new"


@posix_only
def test_a_pipe_and_a_loop_of_links_are_not_replaced():
    os.mkfifo("pipe")
    Path("loop").symlink_to("loop")
    for name in ("pipe", "loop"):
        with pytest.raises(OSError, match=name):
            write_text(Path(name), "new")


def test_new_files_are_written_all_or_none():
    Path("b").write_text("corrected meanwhile")
    with pytest.raises(FileExistsError):
        write_all_or_none({Path("a"): "new", Path("b"): "new"})
    assert [file.read_text() for file in Path().iterdir()] == ["corrected meanwhile"]
