import subprocess
import sys

from tests.helpers import ROOT

IMPORT_ALL = """
import sys
from bovw import *
from bovw.detection import *

assert BovwClassifier and read_scenes and hog
assert "train_yolo" in dir(sys.modules["bovw.detection"])
assert "torch" not in sys.modules
"""


def test_importing_every_public_name_needs_no_pytorch():
    subprocess.run([sys.executable, "-c", IMPORT_ALL], cwd=ROOT, check=True)
