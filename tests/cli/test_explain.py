from PIL import Image


def test_explaining(bovw, model, fresh):
    picture = fresh / "ring/100.png"
    assert "Predicted: ring" in bovw("explain", model, picture, "--class", "Cross").out
    with Image.open("100_explained.png") as drawing:
        assert drawing.width > 600
    assert "no class star" in bovw("explain", model, picture, "--class", "star").error
    assert "one of the inputs" in bovw("explain", model, picture, "-o", picture).error
