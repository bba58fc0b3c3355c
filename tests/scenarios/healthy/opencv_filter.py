"""OpenCV filters images on its own pool."""

import cv2
import numpy as np
from timed import timed

image = np.random.default_rng(1).integers(0, 256, (1500, 1500, 3), np.uint8)


def work(steps):
    smooth = image
    for _ in range(steps):
        smooth = cv2.bilateralFilter(smooth, 15, 50, 50)
    return f"{smooth.mean():.1f}"


timed(work, 12)
