"""pytest imports every module for its doctests, and the network's modules need PyTorch."""

from importlib.util import find_spec

NEED_TORCH = ["bovw/detection/yolo", "bovw/report/network_pictures.py", "bovw/support/devices.py"]

collect_ignore = [] if find_spec("torch") else NEED_TORCH
if not (find_spec("torch") and find_spec("transformers")):
    collect_ignore.append("bovw/features/backbone.py")
