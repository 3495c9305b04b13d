"""The HTML reports, in a real browser."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import ridx

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

# The farthest that the coloured outline strays from the grey one, in a box 1,000 wide.
STRAY = """figure => {
    const points = (name, count) => {
        const path = figure.querySelector(`.shape .${name}`);
        return Array.from({length: count}, (_, i) => path.getPointAtLength(path.getTotalLength() * i / count));
    };
    const under = points("under", 1500);
    return Math.max(...points("over", 100).map(a => Math.min(...under.map(b => Math.hypot(a.x - b.x, a.y - b.y)))));
}"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        assert "CI" not in os.environ, "CI skips nothing"
        pytest.skip("there is no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def visit(browser, path, width=1200):
    """Opens a page, which must say nothing to the console, ask for nothing, and fit the window."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda happening: events.append(getattr(happening, "url", happening)))
    page.goto(path.as_uri())
    assert events == [path.as_uri()] and page.evaluate("document.documentElement.scrollWidth") <= width
    return page


@pytest.mark.parametrize(
    ("command", "drawn"),
    [
        ("query index mystery.png", "figure .over"),
        ("classify index mystery.png", "figure .over"),
        ("classify index", "td[title]"),
        ("duplicates index", "figure .over"),
        ("outliers index", "figure .over"),
        ("cluster index", ".tree li .over"),
        ("distances index out.npy", "td[title]"),
        ("info index", "figure .over"),
    ],
)
def test_each_page_draws_and_needs_nothing(browser, tmp_path, examples, command, drawn):
    ridx.create(tmp_path / "index", examples / "leaves")
    shutil.copy(examples / "mystery.png", tmp_path)
    subprocess.run([sys.executable, "-m", "ridx", *command.split(), "--html", "page.html"], cwd=tmp_path, check=True)
    for width in (1200, 360):
        assert visit(browser, tmp_path / "page.html", width).locator(drawn).first.bounding_box()["width"] > 10


@pytest.mark.parametrize("flip", [1, -1])
def test_a_turned_copy_lies_on_its_query_and_markup_stays_text(browser, tmp_path, examples, flip):
    outline = ridx.create(tmp_path / "leaf", examples / "mystery.png")[str(examples / "mystery.png")].outline
    markup = "<img src=x onerror=alert(1)>\"'</style>"
    index = ridx.create(tmp_path / "index", [outline, outline * [2, 1]], ids=[markup, "wide"], labels=[markup] * 2)
    turned = (flip * outline[:, 0] + 1j * outline[:, 1]) * 3 * np.exp(1j * np.radians(131))
    index.query(np.c_[turned.real, turned.imag], mirror=True).to_html(tmp_path / "page.html")
    figures = visit(browser, tmp_path / "page.html").locator("figure")
    assert figures.nth(1).evaluate(STRAY) < 6 and figures.nth(2).evaluate(STRAY) > 30
    assert figures.nth(1).locator("bdi").text_content() == markup


def test_series_are_drawn_as_series(browser, tmp_path, series):
    ridx.create(tmp_path / "index", series).query(series[0], k=2).to_html(tmp_path / "page.html")
    assert visit(browser, tmp_path / "page.html").locator(".shape.series").count() == 3
