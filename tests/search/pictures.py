"""Generated covers and invoices, and photos of them."""

from pathlib import Path

import cv2
import numpy as np

from bovw import PictureIndex

CORNERS = np.array([[0, 0], [240, 0], [240, 320], [0, 320]], np.float32)


def cover(seed):
    """A grey picture of discs and bars, 240 × 320 pixels."""
    rng = np.random.default_rng(seed)
    image = np.full((320, 240), 128, np.uint8)
    for x, y, r, grey in rng.integers((0, 0, 3, 0), (240, 320, 18, 255), (260, 4)).tolist():
        if grey % 2:
            cv2.circle(image, (x, y), r, grey, -1, cv2.LINE_AA)
        else:
            cv2.line(image, (x, y), (x + 2 * r, y + grey % 29 - 14), grey, 4, cv2.LINE_AA)
    return image


def photographed(image, seed):
    """A view of a cover on a cluttered table, and where its corners went."""
    rng = np.random.default_rng(seed)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.8, 1.2))[:, :2]
    outline = (CORNERS - (120, 160) + rng.uniform(-15, 15, (4, 2))) @ turn.T + (320, 260)
    view = cv2.getPerspectiveTransform(CORNERS - 0.5, np.float32(outline - 0.5))
    table = cv2.resize(cover(10**6 + seed), (640, 520))
    cv2.warpPerspective(image, view, (640, 520), table, borderMode=cv2.BORDER_TRANSPARENT)
    return cv2.GaussianBlur(table, (0, 0), 0.8) // 2, outline


def invoice(total):
    """A page that differs from the other invoices only in its total."""
    page = np.full((480, 400), 255, np.uint8)
    page[:320, 80:320] = cover(0)
    cv2.putText(page, f"Total {total}", (120, 420), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2)
    return page


def halved(picture):
    return cv2.resize(picture, None, None, 0.5, 0.5, cv2.INTER_AREA)


def write(path, picture):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(path, picture)


def write_covers():
    """Write covers/0.png to covers/3.png, and photo.jpg of number 2. Return the folder."""
    for seed in range(4):
        write(f"covers/{seed}.png", cover(seed))
    write("photo.jpg", photographed(cover(2), 0)[0])
    return Path("covers").absolute()


def groups_of(pictures):
    """The groups of duplicates among these pictures."""
    index = PictureIndex()
    index.add(pictures)
    return index.duplicates()
