import re


def test_listings(bovw, shapes):
    assert re.search(r"2 +ring +12", bovw("classes", "--data-path", shapes).out)
    assert "kernel=" in bovw("settings").out
