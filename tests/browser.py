"""Headless Chromium, in which anything on the console or any request for a file is a failure."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
WIDTHS = pytest.mark.parametrize("width", [375, 1280])
VIEWER = "document.querySelector('.viewer').viewer"


@contextmanager
def opened(path, width=1280):
    if not CHROMIUM:
        pytest.skip("the browser tests need chromium on PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        scheme = "dark" if width < 700 else "light"
        page = browser.new_page(viewport={"width": width, "height": 900}, color_scheme=scheme)
        page.set_default_timeout(20_000)
        faults, requests = [], []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.absolute().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        yield page
        assert not faults
        assert all(url.startswith(("blob:", "data:")) for url in requests[1:])


def until(page, condition):
    """Playwright's own waiting needs `eval`, which the page forbids."""
    for _ in range(400):
        if page.evaluate(condition):
            return
        page.wait_for_timeout(50)
    raise AssertionError(f"never true: {condition}")
