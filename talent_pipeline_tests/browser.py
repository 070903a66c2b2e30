"""Opening pages in Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

PHONE = {"width": 390, "height": 800}
MISDRAWN = """
    [...document.images].some(image => !image.naturalWidth)
    || [...document.querySelectorAll("html, figure, td")].some(box => box.scrollWidth > box.clientWidth + 1)
"""
needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")


@contextmanager
def browser():
    """A phone's tab, and a list of its console messages, errors, dialogs, and requests for anything but a page."""
    problems = []
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(viewport=PHONE)
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda problem: problems.append(problem))
        local = ("data:", "blob:")
        tab.on("request", lambda r: r.is_navigation_request() or r.url.startswith(local) or problems.append(r.url))
        yield tab, problems


def settled(tab):
    """Waits until the explorer shows what its address says."""
    tab.wait_for_function("() => document.body.dataset.shows === location.hash")


def problems_in(files):
    """Those of `browser`, broken images, and anything that is cut off."""
    with browser() as (tab, problems):
        for file in files:
            tab.goto(file.as_uri())
            if file.name == "explore.html":
                settled(tab)
            if tab.evaluate(MISDRAWN):
                problems.append(f"{file} is misdrawn")
    return problems
