import pytest

from bovw.detection import DetectorSettings, read_scenes
from bovw.detection.preparation import prepare_scenes
from tests.detection.helpers import MIRROR_PAIRS

pytest_plugins = ["tests.detection.fixtures"]


def prepared(scenes, validation=(), **settings):
    settings = DetectorSettings(**settings)
    return prepare_scenes(scenes, validation, settings, 1, as_one_class=False, mirror_pairs=None)


@pytest.mark.parametrize(("mirror", "pairs"), [("auto", MIRROR_PAIRS), ("augment", [])])
def test_mirror_pairs_count_only_when_mirroring_is_left_to_the_scenes(mirror, pairs, wedges):
    assert prepared(read_scenes(wedges).of_classes(), mirror=mirror).mirror_pairs == pairs


def test_a_given_validation_split_is_remembered_but_never_learned(wedges, fresh_wedges):
    data = prepared(read_scenes(wedges).of_classes(), fresh_wedges.of_classes(), mirror="none")
    assert (len(data.split.training), len(data.split.validation), data.held_out) == (32, 16, [])
    assert len(data.seen_pictures(1).digests) == 48
