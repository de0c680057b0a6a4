import pytest

from bovw.features.settings import DescriptorSettings
from bovw.support.hub import REVISIONS, hub_file

pytest.importorskip("huggingface_hub")


def test_every_default_backbone_is_pinned():
    resnet = pytest.importorskip("bovw.detection.yolo.resnet")
    assert set(REVISIONS) == {DescriptorSettings.backbone, *resnet.REPOSITORIES.values()}


@pytest.mark.parametrize("repository", [DescriptorSettings.backbone, "some/other"])
def test_the_cache_and_the_hub_are_asked_for_the_pinned_revision(repository, monkeypatch):
    asked = []

    def look_up(repository, name, revision):
        asked.append(revision)

    def download(repository, name, revision):
        asked.append(revision)
        return name

    monkeypatch.setattr("bovw.support.hub.try_to_load_from_cache", look_up)
    monkeypatch.setattr("bovw.support.hub.hf_hub_download", download)
    hub_file(repository, "config.json", "try again")
    assert asked == [REVISIONS.get(repository)] * 2
