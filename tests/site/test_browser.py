"""Drive the built book in Chromium, on a desktop and a phone, light and dark."""

import itertools
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.site

PAGES = re.findall(r"book/([\w-]+)", (Path(__file__).parents[2] / "_toc.yml").read_text())
WIDTHS = {"desktop": 1366, "phone": 375}

# Tables that stick out of the page. On a phone a table may scroll inside a box that does not.
OVERFLOWING = """scrolls => [...document.querySelectorAll('article table')].filter(table => {
    const box = table.closest('.text_html, .pst-scrollable-table-container');
    const scrolling = scrolls && box && getComputedStyle(box).overflowX == 'auto';
    const edge = element => element.getBoundingClientRect().right;
    return edge(scrolling ? box : table) > edge(table.closest('article')) + 1;
}).map(table => table.innerText.slice(0, 80))"""
BRIGHTNESS = """elements => elements.map(element => {
    const [r, g, b] = getComputedStyle(element).color.match(/[\\d.]+/g).map(Number);
    return (r + g + b) / 765;
})"""


@pytest.fixture(params=itertools.product(WIDTHS, ["light", "dark"]), ids="-".join)
def screen(request):
    return request.param


@pytest.fixture
def page(site, browser, screen):
    """Give a tab that fails its test on a script error, a missing file or another host."""
    device, scheme = screen
    tab = browser.new_page(
        viewport={"width": WIDTHS[device], "height": 800}, color_scheme=scheme, base_url=site
    )
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    tab.route(lambda address: not address.startswith(f"{site}/"), refuse)
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("response", lambda response: response.status < 400 or faults.append(response.url))
    yield tab
    tab.close()
    assert not faults


def check_maths(page):
    if page.locator("article .math").count():
        expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(
            0, timeout=30_000
        )
    # MathJax sets an unknown command in red.
    assert not page.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents()


def check_solutions(page):
    for solution in page.locator("div.solution").all():
        expect(solution).to_have_class(re.compile("toggle-hidden"))
        folded = solution.bounding_box()["height"]
        solution.locator(".admonition-title").first.click()
        expect(solution.locator("section").first).to_be_visible()
        assert solution.bounding_box()["height"] > folded


def check_sliders(page):
    for slider in page.locator(".hothand-slider").all():
        seen = []
        for key in ("Home", "End"):
            slider.locator("input").press(key)
            frame = slider.locator("img:visible")
            expect(frame).to_have_js_property("complete", True)
            assert frame.evaluate("image => image.naturalWidth") > 0
            seen.append((frame.get_attribute("src"), slider.locator("output").inner_text()))
        assert all(first != last for first, last in zip(*seen, strict=True))


@pytest.mark.parametrize("name", PAGES)
def test_page(page, screen, name):
    device, scheme = screen
    page.goto(f"/book/{name}.html")
    check_maths(page)
    check_solutions(page)
    check_sliders(page)
    assert not page.evaluate(OVERFLOWING, device == "phone")
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTHS[device]
    text = page.locator("article :is(p, td, th)").evaluate_all(BRIGHTNESS)
    assert min(text) > 0.45 if scheme == "dark" else max(text) < 0.55


def test_search(page):
    page.goto("/index.html")
    page.wait_for_url("**/book/index.html")
    page.locator(".search-button__button:visible").last.click()
    page.locator("input[type=search]:visible").fill("permutation")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results a[href*='primer.html']").first).to_be_visible()


def test_menu(page, screen):
    page.goto("/book/index.html")
    link = page.locator("nav.bd-links a[href='tigers.html']")
    if screen[0] == "phone":
        expect(link).not_to_be_in_viewport()
        page.locator(".primary-toggle:visible").click()
    link.click()
    page.wait_for_url("**/book/tigers.html")
