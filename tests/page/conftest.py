import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ..conftest import ROOT

AXE = ROOT / "node_modules/axe-core/axe.min.js"


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing; see CONTRIBUTING.md")


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path or lacking("Chromium"))


@pytest.fixture(params=[1280, 390])
def show(request, browser, tmp_path):
    """Opens HTML from a file, on a laptop or on a phone. The page must ask for nothing, and raise nothing."""
    context = browser.new_context(offline=True, viewport={"width": request.param, "height": 800}, has_touch=True)
    page, faults, file = context.new_page(), [], tmp_path / "page.html"
    page.on("request", lambda sent: sent.url.startswith((file.as_uri(), "data:", "blob:")) or faults.append(sent.url))
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))

    def show(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield show
    context.close()
    assert faults == []


@pytest.fixture
def view(show, cli, write):
    def view(lines, *options):
        run = cli("view", write("pairs.txt", "\n".join(lines)), *options)
        assert run.code == 0, run.err
        page = show(run.out)
        expect(page.locator(".pair").first).to_be_visible()
        return page

    return view


@pytest.fixture
def serious_findings():
    """Returns what axe-core finds serious or critical in a page, in light and in dark mode."""
    source = AXE.read_text(encoding="utf-8") if AXE.is_file() else lacking("axe-core")

    def find(page):
        page.evaluate(source)
        found = []
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            found += page.evaluate("axe.run()")["violations"]
        return [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")]

    return find
