import io
import struct

import numpy as np
from PIL import Image

from bovw.data.decode import read_size
from tests.helpers import texture

RGB = np.dstack([texture(0), texture(1), texture(2)])
PICTURE = Image.fromarray(RGB)


def test_a_thumbnail_and_padding_do_not_hide_a_jpegs_size(tmp_path):
    whole, small = io.BytesIO(), io.BytesIO()
    PICTURE.save(whole, "JPEG", progressive=True)
    PICTURE.resize((8, 8)).save(small, "JPEG")
    segment = b"\xff\xff\xe2" + struct.pack(">H", small.tell() + 2) + small.getvalue()
    (tmp_path / "a.jpg").write_bytes(b"\xff\xd8" + segment + whole.getvalue()[2:])
    assert read_size(tmp_path / "a.jpg") == PICTURE.size
