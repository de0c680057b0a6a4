"""Files that are links, or have moved or changed since they were indexed."""

import os
from pathlib import Path

import pytest

from bovw import PictureIndex
from tests.search.pictures import cover, write


def relative(path):
    return Path(os.path.relpath(path)).as_posix()


@pytest.mark.parametrize("kind", ["symbolic", "hard", "folder"])
def test_a_link_is_no_duplicate_but_a_real_copy_beside_it_is(kind):
    write("set/all/0.png", cover(0))
    if kind == "folder":
        os.symlink("all", "set/a", target_is_directory=True)
    else:
        os.mkdir("set/a")
        link = os.symlink if kind == "symbolic" else os.link
        link(os.path.abspath("set/all/0.png"), "set/a/0.png")
    index = PictureIndex()
    index.add(["set/a/0.png", "set/all/0.png"])
    found = index.find_duplicates()
    assert (found.groups, list(found.left_out.values())) == ([], ["link"])
    assert "through a link" in found.warnings[0]

    write("set/copy.png", cover(0))
    index.add("set/copy.png")
    (group,) = index.find_duplicates().groups
    kept = "set/a/0.png" if kind == "hard" else "set/all/0.png"
    assert [relative(path) for path in group] == [kept, "set/copy.png"]


def test_moved_and_changed_files_are_left_out_and_named():
    write("set/moved.png", cover(0))
    write("set/kept.png", cover(1))
    write("set/changed.png", cover(1))
    index = PictureIndex()
    index.add("set")
    os.rename("set/moved.png", "set/new.png")
    index.add("set")
    write("set/changed.png", cover(2))
    found = index.find_duplicates()
    left_out = {relative(path): reason for path, reason in found.left_out.items()}
    assert left_out == {"set/changed.png": "changed", "set/moved.png": "missing"}
    assert found.groups == []
    missing, changed = found.warnings
    assert "moved.png" in missing
    assert "changed.png" in changed
