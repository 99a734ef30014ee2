"""Write the README's pictures, from generated data: the top of a fleet's morning page and of a cost model's report.

It needs the tests' Chromium. Run it as `python -m scripts.write_picture URL`, against `gridseer serve --demo`.
"""

import sys
from io import BytesIO
from pathlib import Path

from PIL import Image

from tests.support.browser import chromium

DOCS = Path(__file__).parent.parent / "docs"
# Each picture's page, and the last element that it shows.
PICTURES = {
    "morning.png": ("/fleets/demo", ".card:has(h2:text-is('Meters to visit'))"),
    "report.png": ("/v1/models/demo-cost/versions/1/report", ".pair"),
}
WIDTH_PX = 920

with chromium() as browser:
    page = browser.new_page(viewport={"width": WIDTH_PX, "height": 1600}, device_scale_factor=2)
    for name, (path, last) in PICTURES.items():
        page.goto(sys.argv[1] + path)
        bottom_px = page.locator(last).first.evaluate("element => element.getBoundingClientRect().bottom")
        screenshot = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH_PX, "height": bottom_px + 16})
        # A palette makes the file a third of the size.
        picture = Image.open(BytesIO(screenshot)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        picture.save(DOCS / name, optimize=True)
