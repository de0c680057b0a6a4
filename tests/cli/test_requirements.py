import re
import tomllib
from pathlib import Path

from bovw.cli.requirements import DISTRIBUTIONS
from tests.helpers import ROOT, python


def test_missing_libraries_get_one_command():
    done = python(
        "-I", "-S", "-c", f"import sys; sys.path[:0] = [{str(ROOT)!r}]; import bovw.__main__", "run"
    )
    assert done.returncode == 1
    assert (
        "-m pip install --prefer-binary numpy opencv-contrib-python-headless scikit-learn"
        in done.stderr
    )
    assert len(done.stderr.splitlines()) == 1


def test_the_advice_covers_every_dependency():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {re.split("[><=]", line)[0] for line in declared} == set(DISTRIBUTIONS.values())


def test_a_desktop_opencv_without_its_libraries_gets_advice():
    fault = "libGL.so.1: cannot open shared object file: No such file or directory"
    Path("cv2.py").write_text(f"raise ImportError({fault!r})")
    code = f"import sys; sys.path.append({str(ROOT)!r}); from bovw.cli import main; "
    done = python("-c", code + "exit(main(['predict', 'model.npz', 'a.jpg']))")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "libGL.so.1" in line
    assert line.endswith("pip install --prefer-binary opencv-contrib-python-headless")
