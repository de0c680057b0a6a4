"""VLFeat's dense SIFT in fast mode, from its C library (Debian's package libvlfeat1)."""

import ctypes
from ctypes import POINTER, c_double, c_float, c_int, c_void_p
from functools import cache

import cv2
import numpy as np


class _Filter(ctypes.Structure):
    """The start of `VlDsiftFilter`. The library's getters and setters are not exported."""

    _fields_ = (
        ("geometry", c_int * 13),
        ("use_flat_window", c_int),
        ("window_size", c_double),
        ("n_frames", c_int),
        ("descriptor_length", c_int),
        ("frames", POINTER(c_double)),
        ("descriptors", POINTER(c_float)),
    )


@cache
def library() -> ctypes.CDLL:
    """Raises OSError where VLFeat is not installed."""
    vl = ctypes.CDLL("libvl.so.1")
    vl.vl_dsift_new_basic.restype = POINTER(_Filter)
    vl.vl_dsift_process.argtypes = [POINTER(_Filter), c_void_p]
    return vl


def dense_sift(image: np.ndarray, step: int, cell: int) -> tuple[np.ndarray, np.ndarray]:
    """PHOW at one scale: descriptors (n, 128), zero where blank, and their centres (n, 2)."""
    vl, (height, width) = library(), image.shape
    smooth = cv2.GaussianBlur(image * np.float32(1 / 255), (0, 0), cell / 6)
    pointer = vl.vl_dsift_new_basic(width, height, step, cell)
    try:
        sift = pointer.contents
        sift.use_flat_window = 1
        sift.window_size = 1.5
        vl.vl_dsift_process(pointer, smooth.ctypes.data)
        x, y, _, contrast = np.ctypeslib.as_array(sift.frames, (sift.n_frames, 4)).T
        found = np.ctypeslib.as_array(sift.descriptors, (sift.n_frames, 128)).copy()
        found[contrast < 0.005] = 0
        return found, np.column_stack([x, y])
    finally:
        vl.vl_dsift_delete(pointer)


def cosines(image: np.ndarray, step: int, cell: int) -> np.ndarray:
    """The cosine between our descriptor and VLFeat's, at each patch that is not blank."""
    from bovw.features import sift

    ours, our_centres = sift.dense_sift(image, step, cell, min_contrast=0)
    theirs, their_centres = dense_sift(image, step, cell)
    np.testing.assert_array_equal(our_centres, their_centres)
    kept = theirs.any(axis=1)
    ours, theirs = ours[kept].astype(float), theirs[kept]
    return (ours * theirs).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
