"""picture.py PAGE PICTURE: draws an HTML report, down to its thread lanes."""

import sys

from browser import Browser

WIDTH = 1100

with Browser() as browser:
    browser.open(sys.argv[1], width=WIDTH, height=3000)
    bottom = browser.of("#lanes", "getBoundingClientRect().bottom") + 6
    browser.screenshot(
        sys.argv[2], clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom, "scale": 1}
    )
