"""Every page for readers, in Chromium, on a phone and a laptop, light and dark."""

import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from pages import SITE, pages, parsed
from playwright.sync_api import sync_playwright

import naive_bayes_nb

PAGES = ["index.html", *pages("guide", "book", "reference")]
FIND_FAULTS = Path(__file__).with_name("find_faults.js").read_text("utf-8")
METHODS = [
    name
    for name in dir(naive_bayes_nb.NaiveBayes)
    if not name.startswith(("_", "get_", "set_", "n_jobs"))
] + ["reasons", "top", "log_odds"]


@pytest.fixture(scope="module")
def address():
    handler = partial(SimpleHTTPRequestHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    assert program, "Chromium is not on the PATH"
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("page", PAGES)
def test_a_page_can_be_read(page, width, scheme, browser, address):
    online = []

    def stay_offline(route):
        online.append(f"needs the network: {route.request.url}")
        route.abort()

    with browser.new_page(viewport={"width": width, "height": 850}, color_scheme=scheme) as tab:
        tab.route(lambda url: not url.startswith(address), stay_offline)
        tab.goto(address + page)
        faults = tab.evaluate(FIND_FAULTS, scheme)
        if folder := os.environ.get("SCREENSHOTS"):
            tab.screenshot(path=f"{folder}/{Path(page).stem}-{width}-{scheme}.png", full_page=True)
    assert not faults + online, "\n".join(faults + online)


def test_a_search_for_a_name_finds_its_entry_first(browser, address):
    names, found = [*dir(naive_bayes_nb), *METHODS], {}
    with browser.new_page() as tab:
        tab.goto(address + "index.html")
        tab.click("#quarto-search button")
        for name in names:
            tab.fill(".aa-Input", name)
            answers = f"[href*='q={name}#'], [href$='q={name}']"
            first = tab.locator(f".aa-Item:first-child a:is({answers})")
            found[name] = first.get_attribute("href").rpartition("/")[2]
    assert found == {name: f"api.html?q={name}#{name.lower()}" for name in names}
    anchors = {section.get("id") for section in parsed("reference/api.html").select("section")}
    assert anchors >= {name.lower() for name in names}


def test_next_leads_through_every_page_and_never_into_the_source():
    route = [SITE / "index.html"]
    while link := parsed(route[-1]).select_one(".nav-page-next a"):
        route.append((route[-1].parent / link["href"]).resolve())
        assert len(route) <= len(PAGES), route
    assert {path.resolve() for path in route} == {(SITE / page).resolve() for page in PAGES}
