"""Opens a page in a real browser, and fails on any error in it or request from it."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

ATTACK = "</script><script>document.title='owned'</script><img src=x>"
CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
PHONE = 375
needs_browser = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium on the PATH")


@contextmanager
def opened(path):
    url, problems = path.as_uri(), []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(viewport={"width": PHONE, "height": 700})
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url == url or problems.append(request.url))
        page.goto(url)
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    assert problems == []
