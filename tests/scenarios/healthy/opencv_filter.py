"""OpenCV filters images on its own pool."""

import os
import time

import cv2
import numpy as np

STEPS = int(os.environ.get("STEPS", "12"))

image = np.random.default_rng(1).integers(0, 256, (1500, 1500, 3), np.uint8)
start = time.perf_counter()
for _ in range(STEPS):
    image = cv2.bilateralFilter(image, 15, 50, 50)
print(f"elapsed={time.perf_counter() - start:.3f} checksum={image.mean():.1f}")
