"""The built book in a real browser with no network, on a desktop and on a phone."""

import os
import shutil
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

DEVICES = {
    "desktop": {"viewport": {"width": 1366, "height": 768}},
    "phone": {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True},
}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
INSPECT = """async (width) => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const name = (element) => (element.src ?? element.textContent).trim().slice(0, 80);
  // A wide table may scroll inside a box of its own, but must not be cut off or widen the page.
  const frame = (table) => {
    for (let box = table; box.matches("article *"); box = box.parentElement)
      if (["auto", "scroll"].includes(getComputedStyle(box).overflowX)) return box;
    return table;
  };
  const column = document.querySelector(".bd-article-container");
  const edge = Math.min(width, column.getBoundingClientRect().right);
  const found = {
    "maths is not typeset": all(".math").filter((m) => !m.querySelector("mjx-container")),
    "maths has an error": all("mjx-merror, mjx-mtext[style*='color: red']"),
    "broken image": all("img").filter((image) => !image.naturalWidth),
    "table overflows": all("article table").filter(
      (table) => frame(table).getBoundingClientRect().right > edge + 1),
    "page scrolls sideways": all("html").filter((page) => page.scrollWidth > width + 1),
  };
  return Object.entries(found).flatMap(([fault, list]) => list.map((e) => `${fault}: ${name(e)}`));
}"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which(os.environ.get("RANDNETS_BROWSER", "chromium"))
    if path is None:
        stop = pytest.fail if os.environ.get("RANDNETS_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("No browser: put chromium on PATH, or name Chrome or Chromium in RANDNETS_BROWSER.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(params=DEVICES)
def tab(browser, request):
    with browser.new_context(offline=True, **DEVICES[request.param]) as context:
        yield context.new_page()


@cache
def anchors(path):
    return {tag["id"] for tag in BeautifulSoup(path.read_bytes(), "html.parser").select("[id]")}


def broken_links(addresses):
    for address in map(urlsplit, set(addresses)):
        if address.scheme == "file":
            target = Path(url2pathname(address.path))
            if not target.is_file():
                yield f"broken link: {target.name}"
            elif address.fragment and unquote(address.fragment) not in anchors(target):
                yield f"broken anchor: {target.name}#{address.fragment}"


def faults(tab, pages):
    """Yield each page that has faults, with a line for each."""
    found = []

    def request_failed(request):
        # Offline, every request to the outside fails.
        fault = "missing file" if request.url.startswith("file:") else "outside request"
        found.append(f"{fault}: {request.url}")

    tab.on("requestfailed", request_failed)
    tab.on("pageerror", lambda error: found.append(f"script error: {error.message}"))
    for page in pages:
        tab.goto(page.as_uri(), timeout=0)
        found += tab.evaluate(INSPECT, tab.viewport_size["width"])
        found += broken_links(tab.evaluate("[...document.links].map((link) => link.href)"))
        if found:
            yield page, found.copy()
        found.clear()


def test_every_page_is_sound(tab, site):
    pages = [page for page in sorted(site.rglob("*.html")) if "_static" not in page.parts]
    assert site / "index.html" in pages
    report = [f"{page.relative_to(site)}: {lines}" for page, lines in faults(tab, pages)]
    assert not report, "\n".join(report)


def test_the_front_page_fits_one_screen(browser, site):
    with browser.new_context(offline=True, **DEVICES["desktop"]) as context:
        tab = context.new_page()
        tab.goto((site / "index.html").as_uri(), timeout=0)
        answers = tab.locator("#what-should-i-use").bounding_box()
        assert answers["y"] + answers["height"] <= tab.viewport_size["height"]


def test_the_contents_open_on_a_phone(browser, site):
    with browser.new_context(offline=True, **DEVICES["phone"]) as context:
        tab = context.new_page()
        tab.goto((site / "index.html").as_uri(), timeout=0)
        tab.locator(".primary-toggle:visible").tap()
        tab.locator(".bd-docs-nav").get_by_role("link", name="Quick start").tap()
        tab.wait_for_url("**/quickstart.html")


DAMAGE = {
    "script error": "<script>undefinedFunction()</script>",
    "outside request": '<script src="https://book.invalid/script.js"></script>',
    "missing file": '<link rel="stylesheet" href="gone.css">',
    "maths is not typeset": '<span class="math">x^2</span>',
    "maths has an error": r'<span class="math">\(\frac{1}\)</span>',
    "broken image": '<img src="index.html">',
    "broken link": '<a href="gone.html">link</a>',
    "broken anchor": '<a href="index.html#gone">link</a>',
    "table overflows": '<table style="min-width: 2000px"><tr><td>wide</td></tr></table>',
    "page scrolls sideways": '<p style="width: 2000px">wide</p>',
}


def test_each_check_finds_its_fault(tab, site, tmp_path):
    sound = (site / "primer.html").read_text("utf-8")
    damaged = sound.replace("<head>", f'<head><base href="{(site / "primer.html").as_uri()}">')
    page = tmp_path / "damaged.html"
    page.write_text(damaged.replace("</article>", "".join(DAMAGE.values()) + "</article>"), "utf-8")
    ((_, lines),) = faults(tab, [page])
    assert {line.partition(":")[0] for line in lines} == set(DAMAGE)
