"""Classical object recognition with bags of visual words. `__init__.pyi` lists the public names."""

from bovw.support.exports import from_stub

__version__ = "0.1.0"
# `import *` must work without Faiss.
__getattr__, __dir__ = from_stub(__name__, __file__, optional=["PictureIndex"])
