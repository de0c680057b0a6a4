"""Finding objects with HOG templates, part models or a YOLO network."""

from bovw.support.exports import from_stub

# `__init__.pyi` lists the public names. `import *` must work without PyTorch.
__getattr__, __dir__ = from_stub(__name__, __file__, optional=["train_yolo"])
