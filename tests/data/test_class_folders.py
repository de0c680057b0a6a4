from bovw.data.dataset import from_folders


def test_classes_are_in_case_insensitive_order_without_clutter(tmp_path):
    root = tmp_path / "101_ObjectCategories"
    for name in ["Zebra", "ant", "BACKGROUND_Google", "Bass", "__MACOSX", ".ipynb_checkpoints"]:
        (root / name).mkdir(parents=True)
    for given_path in (root, tmp_path):
        assert from_folders(given_path).classes == ["ant", "Bass", "Zebra"]
    assert (root / "BACKGROUND_Google").is_dir()
