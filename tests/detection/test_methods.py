import subprocess
import sys
from pkgutil import resolve_name

import pytest

from bovw.cli.detect_methods import TRAIN_AND_SAVE
from bovw.detection.methods import METHODS
from tests.helpers import ROOT


@pytest.mark.parametrize("method", METHODS.values(), ids=list(METHODS))
def test_a_method_names_a_class_that_has_the_whole_interface(method):
    if method.name == "yolo":
        pytest.importorskip("torch")
    detector = resolve_name(method.detector)
    assert detector.method is method
    assert not detector.__abstractmethods__
    assert method.name in TRAIN_AND_SAVE
    assert set(method.search) <= set(method.settings.rules())


def test_the_table_loads_no_library():
    code = "import sys, bovw.cli.detect_options; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
