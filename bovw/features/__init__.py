"""From pixels to local descriptors.

A local descriptor is a short vector that describes one small patch of a picture. An extractor
computes one kind of descriptor for patches all over the picture. The `descriptor` setting chooses
among them. The first three are all dense SIFT, which means SIFT at every point of a grid, and each
builds on the one before:

dense     Plain dense SIFT. Start reading here, in sift.py.
pyramid   Like dense, but faster: large patches are read from a shrunken copy of the picture.
unsigned  The default. Like pyramid, but a dark-to-light edge equals a light-to-dark one.
opencv    OpenCV's own SIFT, also on a grid.
network   Features from inside a pretrained network.
colour    The mean and the spread of the colours in a patch.

A preset may choose another than the default; see classification/presets.py.
"""

from pkgutil import resolve_name

lazy from bovw.features.extractor import Extractor

#: Each extractor's "module:class", by its name in model files and after `--set descriptor=`.
EXTRACTORS: dict[str, str] = {
    "dense": "bovw.features.sift:Sift",
    "opencv": "bovw.features.opencv_sift:OpenCvSift",
    "pyramid": "bovw.features.pyramid_sift:PyramidSift",
    "unsigned": "bovw.features.pyramid_sift:UnsignedSift",
    "network": "bovw.features.network:Network",
    "colour": "bovw.features.colour:Colour",
}


def extractor_class(name: str) -> type[Extractor]:
    """Import and return the class that `EXTRACTORS` lists under this name."""
    return resolve_name(EXTRACTORS[name])
