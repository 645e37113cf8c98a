import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from page_support import KEYS, fill_store
from service_support import Served
from support import unavailable, write_files


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    """Tests only read it."""
    fill_store((folder := write_files(tmp_path_factory.mktemp("page"), {"keys.toml": KEYS})) / "store")
    return folder


@pytest.fixture(scope="session")
def site(filled):
    with Served(
        filled / "store", api_key="write", read_key="read", keys_file=filled / "keys.toml", reader="quote"
    ) as own:
        yield own


@pytest.fixture
def own_site(filled, tmp_path):
    with Served(shutil.copytree(filled / "store", tmp_path / "store"), api_key="write", reader="none") as service:
        yield service


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("GRAPHSVC_TEST_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        unavailable("no Chromium: put one on PATH, or set GRAPHSVC_TEST_CHROMIUM")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, on what the page's policy blocks, and on a request to another host."""
    faults = []
    with browser.new_context() as context:
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        opened.on("request", lambda r: r.url.startswith(("http://127.0.0.1", "data:")) or faults.append(r.url))
        yield opened
    assert faults == []
