"""From pixels to local descriptors."""

#: Each extractor's class, by its name in model files and after `--set descriptor=`.
EXTRACTORS = {
    "dense": "bovw.features.sift:Sift",
    "opencv": "bovw.features.opencv_sift:OpenCvSift",
    "pyramid": "bovw.features.pyramid_sift:PyramidSift",
    "unsigned": "bovw.features.pyramid_sift:UnsignedSift",
    "network": "bovw.features.network:Network",
    "colour": "bovw.features.colour:Colour",
}
