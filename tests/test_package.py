import shutil

import pytest

from tests.helpers import ROOT, SET_SMALL, python, start_bovw


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], ["numpy", "sklearn"]), (["--demo", "--classes=1,2"], ["matplotlib", "typst"])],
)
def test_heavy_imports_are_late(arguments, unwanted):
    imported = python("-X", "importtime", ROOT / "main.py", *arguments).stderr
    assert "bovw.cli" in imported
    assert not [name for name in unwanted if f" {name}\n" in imported]


def test_a_wheel_holds_every_file_of_the_package(tmp_path):
    from zipfile import ZipFile

    source = tmp_path / "source"
    shutil.copytree(ROOT / "bovw", source / "bovw", ignore=shutil.ignore_patterns("__pycache__"))
    expected = {p.relative_to(source).as_posix() for p in source.rglob("*") if p.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = "import os, setuptools.build_meta as b; os.chdir('source'); b.build_wheel('..')"
    assert python("-c", build).returncode == 0
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert expected <= set(wheel.namelist())


@pytest.mark.parametrize("command", ["run --data-path", "train -o m"])
def test_a_plain_command_loads_no_pandas_or_scikit_learn(shapes, command):
    process = start_bovw(*command.split(), shapes, *SET_SMALL, flags=["-X", "importtime"])
    out, imported = process.communicate()
    assert "accuracy" in out
    assert [name for name in ("pandas", "sklearn", "matplotlib") if f" {name}\n" in imported] == []
