"""Named groups of settings. Each lists only what differs from the defaults."""

from typing import Any

#: The grid that courses use with `cv2.SIFT`, which is too slow for the default one.
CLASSIC_GRID: dict[str, Any] = {"step": 10, "scales": (4, 8, 12, 16)}

#: The demo's digits are 8 × 8 pixels, so a large S would only cost time.
DEMO: dict[str, Any] = {"size": 64, "words": 128}
