"""Finding objects with HOG templates, part models or a YOLO network.

Each method has a folder: `templates/` (the simplest), `parts/` and `yolo/`. `base.py` is the
interface that they share, and `evaluation.py` scores what they find. A scene is a picture with the
boxes and classes of its objects.
"""

from bovw.support.exports import from_stub

# `__init__.pyi` lists the public names. `import *` must work without PyTorch.
__getattr__, __dir__ = from_stub(__name__, __file__, optional=["train_yolo"])
