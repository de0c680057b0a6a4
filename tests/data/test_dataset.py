from bovw.data.dataset import from_folders
from bovw.data.split import split_classes


def test_caltechs_folds(caltech):
    dataset = from_folders(caltech)
    assert len(dataset.classes) == 101
    ends = [dataset.classes[index] for index in (0, 9, 10, 19)]
    assert ends == ["accordion", "brain", "brontosaurus", "chandelier"]
    assert split_classes(dataset.select("inline_skate,ant")).counts()["inline_skate"] == (20, 11)


def test_folders_that_are_spelt_alike_stay_distinct(tmp_path):
    for name in ("a-b", "a_b", "stop-sign", "1", "-1"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "one.png").touch()
    found = from_folders(tmp_path).relabelled(["a-b", "stop_sign", "1"])
    folders = {label: [p.source.parent.name for p in own] for label, own in found.items()}
    assert folders == {"a-b": ["a-b"], "stop_sign": ["stop-sign"], "1": ["1"]}
