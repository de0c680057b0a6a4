"""pytest imports every module for its doctests, and the network's modules need PyTorch."""

from importlib.util import find_spec

NEED_TORCH = ["bovw/detection/yolo", "bovw/report/network_pictures.py"]

collect_ignore = [] if find_spec("torch") else NEED_TORCH
