"""From pixels to local descriptors.

A local descriptor is a short vector that describes one small patch of a picture. An extractor
computes one kind of descriptor for patches all over the picture.
"""

from pkgutil import resolve_name

lazy from bovw.features.extractor import Extractor

#: Each extractor's class, by its name in model files and after `--set descriptor=`.
EXTRACTORS: dict[str, str] = {
    "dense": "bovw.features.sift:Sift",
    "opencv": "bovw.features.opencv_sift:OpenCvSift",
    "pyramid": "bovw.features.pyramid_sift:PyramidSift",
    "unsigned": "bovw.features.pyramid_sift:UnsignedSift",
    "network": "bovw.features.network:Network",
    "colour": "bovw.features.colour:Colour",
}


def extractor_class(name: str) -> type[Extractor]:
    """The class of this kind of extractor. Its module is imported only now."""
    return resolve_name(EXTRACTORS[name])
