import pytest

from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed
from bovw.data.dataset import Picture
from bovw.tuning.ablation import ablate, settings_by_stage
from tests.helpers import draw


@pytest.mark.parametrize("preset", PRESETS)
def test_the_stages_end_at_the_tested_settings(preset):
    tested = changed(Settings(), PRESETS[preset])
    stages = list(settings_by_stage(tested).values())
    assert stages[0].cells == (1,)
    assert stages[-1].values() == tested.values()
    assert (len(stages) == 1) == (preset == "textbook")


def test_too_few_pictures_give_no_stages():
    pictures = [Picture(source=draw(n, 0), label=name, name=name) for n, name in enumerate("ab")]
    assert ablate(pictures, Settings(), 1) is None
