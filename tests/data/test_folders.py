import os
from pathlib import Path

from bovw.data.folders import find_pictures


def test_pictures_are_found_by_content_and_clutter_is_not(shapes):
    folder = shapes / "cross"
    (folder / "deep" / "__MACOSX").mkdir(parents=True)
    picture = (folder / "000.png").read_bytes()
    for name in ["deep/scan", "deep/UP.JPEG", "._000.png", "deep/__MACOSX/a.png", "Thumbs.db"]:
        (folder / name).write_bytes(picture)
    (folder / "notes.txt").write_text("BMW photos")
    (folder / "empty.jpg").touch()
    if os.name != "nt":
        (folder / "deep" / "loop").symlink_to(folder)
        (folder / "up").symlink_to(shapes)
        (folder / "self").symlink_to(folder / "self")
    found = [path.relative_to(folder) for path in find_pictures(folder)]
    assert found[12:] == [Path("deep/scan"), Path("deep/UP.JPEG"), Path("empty.jpg")]
