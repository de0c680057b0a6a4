from bovw import BovwClassifier
from bovw.classification.explain import heat_map
from bovw.features import EXTRACTORS
from tests.helpers import SMALL, drawings

IMAGES, LABELS = drawings(6)


def test_a_new_extractor_is_one_class_and_one_line(monkeypatch):
    monkeypatch.setitem(EXTRACTORS, "blocks", f"{__name__}:Blocks")
    classifier = BovwClassifier(**SMALL, descriptor="blocks", colour=0).fit(IMAGES, LABELS)
    classifier.save("model")
    loaded, (fresh, truth) = BovwClassifier.load("model"), drawings(5, first=50)
    assert loaded.score(fresh, truth) > 0.7
    assert heat_map(loaded.model_, fresh[0], 0, (20, 20)).any()
