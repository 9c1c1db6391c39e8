"""Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    """The system's Chromium or, failing that, Playwright's own."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        try:
            yield browser
        finally:
            browser.close()


def choose_files(page, files):
    """Give the drop zone these files, a dict of names and bytes."""
    payloads = [
        {"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()
    ]
    page.locator(".drop input").set_input_files(payloads)


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    page.locator(".tabs").get_by_text(name, exact=True).click()
