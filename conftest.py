"""pytest imports every module for its doctests, and the network's modules need PyTorch."""

from importlib.util import find_spec

collect_ignore = [] if find_spec("torch") else ["bovw/detection/yolo"]
