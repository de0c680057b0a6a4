import pytest

from tests.helpers import write_classes


@pytest.fixture
def few(tmp_path):
    return write_classes(tmp_path / "few", count=2)


@pytest.fixture
def noisy(tmp_path):
    """Three classes of 12 pictures, so noisy that some are mistaken."""
    return write_classes(tmp_path / "noisy", noise=500)
