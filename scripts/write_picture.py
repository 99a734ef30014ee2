"""Write docs/report.png: the top of the demo cost model's report, which is trained on generated data.

It needs Chromium on PATH, and the address of a server started with `gridseer serve --demo` as its argument.
"""

import shutil
import sys
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parent.parent / "docs" / "report.png"
WIDTH_PX = 920
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
    page = browser.new_page(viewport={"width": WIDTH_PX, "height": 1400}, device_scale_factor=2)
    page.goto(f"{sys.argv[1]}/v1/models/demo-cost/versions/1/report")
    bottom_px = page.locator(".pair").first.evaluate("plots => plots.getBoundingClientRect().bottom")
    screenshot = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH_PX, "height": bottom_px + 16})

# A palette makes the file a third of the size.
Image.open(BytesIO(screenshot)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)
