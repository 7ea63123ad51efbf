"""How soon a page of 1,000 pairs can be used, in headless Chromium."""

import shutil
import tempfile
from pathlib import Path
from statistics import median

from common import parser, print_table, timed
from playwright.sync_api import Page, sync_playwright

from hf_nmt_align import Corpus, draw_pairs

PAIRS = 1000
ROUNDS = 5


def seconds(page: Page, file: Path) -> tuple[float, float]:
    """Return the time from opening the file until a clicked word names its partners, and until all pairs are there."""

    def use() -> None:
        page.goto(file.as_uri(), wait_until="commit")
        page.locator(".pair .word").first.click()
        page.locator(".status .quoted").first.wait_for()

    _, usable = timed(use)
    _, rest = timed(lambda: page.wait_for_function(f"document.querySelectorAll('.pair').length === {PAIRS}"))
    return usable, usable + rest


if __name__ == "__main__":
    evwa = parser(__doc__).parse_args().data / "evwa"
    corpus = Corpus(evwa / "test.en", evwa / "test.vi", links=evwa / "test.align")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "page.html")
        file.write_text(draw_pairs(corpus, max_pairs=PAIRS), encoding="utf-8")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rounds = [seconds(browser.new_page(), file) for _ in range(ROUNDS)]
        row = [f"{file.stat().st_size / 1e6:.1f}", *(f"{median(times):.1f}" for times in zip(*rounds, strict=True))]
    print_table(["MB", "Seconds until it answers a click", "Seconds until all pairs are there"], [row])
