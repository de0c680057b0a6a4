import pytest

from bovw.encoding.channel import Channel
from bovw.encoding.learning import draw_samples, learn_vocabularies, sampled_pictures
from bovw.encoding.settings import EncoderSettings
from bovw.features.extractor import Descriptors
from bovw.features.sift import Sift
from bovw.support.errors import InputError
from tests.helpers import cloud


def test_too_few_descriptors_are_refused():
    channel = Channel(Sift(), EncoderSettings(words=10), 1)
    with pytest.raises(InputError, match="above the 9 descriptors"):
        learn_vocabularies({channel.projection_key: cloud(9)}, [channel])


@pytest.mark.parametrize("count", [2, 149, 100_000])
def test_the_sample_is_bounded(count):
    channel = Channel(Sift(), EncoderSettings(sample=1000), 1)
    described = {channel.extractor: Descriptors(cloud(5000), None, None)}
    draws = [draw_samples(described, [channel], row, count) for row in sampled_pictures(count)]
    drawn = sum(len(draw[channel.projection_key]) for draw in draws)
    assert 1000 <= drawn < 1150
