import numpy as np

from bovw.features.colour import colour_descriptors


def test_colour_descriptors_tell_apart_hues_of_one_lightness():
    image = np.zeros((20, 60, 3), np.uint8)
    image[:, :30], image[:, 30:] = (200, 0, 0), (0, 115, 0)
    values, centres = colour_descriptors(image, 4, 4)
    red_to_green = values.reshape(-1, 6, 16)[:, 1].mean(axis=1)
    assert (red_to_green[centres[:, 0] < 20] > 40).all()
    assert (red_to_green[centres[:, 0] > 40] < -40).all()
