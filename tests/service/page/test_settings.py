"""The page in other settings than the usual: a real model at an endpoint, Neo4j, and a key that sees a large part."""

import subprocess
import sys
from contextlib import suppress

import httpx2
import pytest
from playwright.sync_api import expect

from graphsvc_core.models.hub import model_folder
from neo4j_support import free_ports
from page_support import RECORDS, ask, heading, visit
from service_support import Served, until
from support import needs_torch, on_neo4j, write_files

pytestmark = pytest.mark.xdist_group("page")

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# In the page, because the whole answer may be written sooner than a test can look.
WATCH_WRITING = """
window.written = new Set();
new MutationObserver(() => {
  const text = document.querySelector(".writing")?.textContent;
  if (text) written.add(text);
  if (text && window.stops) document.querySelector(".answer button").click();
}).observe(document, { childList: true, subtree: true });
"""


@pytest.fixture
def real_llm(tmp_path):
    """Transformers' own OpenAI-compatible server, on loopback. It gives the settings that lead there."""
    model = str(model_folder(MODEL, None))
    [port] = free_ports(1)
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model, "--dtype", "float32"]
    log = tmp_path / "model.log"

    def is_up():
        assert server.poll() is None, log.read_text()
        with suppress(httpx2.TransportError):
            return httpx2.get(f"http://127.0.0.1:{port}/health").is_success

    with (
        log.open("w") as output,
        subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)], stdout=output, stderr=output
        ) as server,
    ):
        try:
            until(is_up)
            yield {"llm_url": f"http://127.0.0.1:{port}/v1", "llm_model": model, "llm_timeout": 120}
        finally:
            server.terminate()


@needs_torch
def test_a_real_model_streams_an_answer_that_cites_and_can_be_stopped(page, graph, address, real_llm):
    text = "The hives are treated in August, because the mites are most numerous then."
    graph.add({"id": "bees", "title": "Bees", "text": text})
    card = page.get_by_role("region", name="Answer")
    page.add_init_script(WATCH_WRITING)
    with Served(address, api_key="write", **real_llm) as service:
        visit(page, service, "q=Why are the hives treated in August?&answer=1")
        expect(card.get_by_role("status")).to_contain_text("mites")
        assert page.evaluate("written.size") > 2
        card.get_by_role("list", name="Sources").get_by_role("link").click()
        expect(heading(page)).to_have_text("Bees")

        page.evaluate("window.stops = true")
        ask(page, "Why are the hives treated in August, and not in May?")
        expect(card).to_contain_text("This is unfinished, and has no sources.Stopped.")
        expect(page.locator(".hit")).to_have_count(1)


@on_neo4j
def test_on_neo4j_a_file_is_uploaded_found_and_corrected(page, graph, address):
    graph.add(RECORDS[-2:])
    with Served(address, api_key="write", reader="quote") as service:
        visit(page, service)
        page.locator("#add").click()
        file = {"name": "mill.txt", "mimeType": "", "buffer": b"Ostler Mill was bought by Zed Varga."}
        page.locator("[type=file]").first.set_input_files(file)
        page.get_by_role("button", name="Upload").click()
        expect(page.locator(".job")).to_contain_text("1 document added")
        ask(page, "Who bought Ostler Mill?")
        expect(page.locator(".hit").first).to_contain_text("Zed Varga")
        visit(page, service, "entity=Zed Varga")
        page.get_by_role("button", name="Hide").click()
        page.get_by_role("dialog").get_by_role("button", name="Hide").click()
        expect(page.locator("#message")).to_contain_text("“Zed Varga” is hidden.")
    assert [statement.names for statement in graph.curation.list()] == [["Zed Varga"]]


def test_a_key_whose_part_has_no_snapshot_of_its_own_sees_only_that_part(page, filled, tmp_path, monkeypatch):
    limit = "from graphsvc.snapshot import scale\nscale.SCOPE_PASSAGES = 0\n"
    monkeypatch.setenv("PYTHONPATH", str(write_files(tmp_path, {"sitecustomize.py": limit})))
    with Served(filled / "store", keys_file=filled / "keys.toml", reader="quote") as service:
        for address, shown in {
            "": "2 documents",
            "view=documents": "ADR 2",
            "view=entities": "Ostby",
            "entity=Ostby": "Ferries are moored at Ostby",
            "q=What is the fare to Ostby?&answer=1": "Ferries are moored at Ostby",
            "document=fares": "not in this collection",
        }.items():
            visit(page, service, address, key="part")
            expect(page.locator("#view")).to_contain_text(shown)
            for secret in ("Dana Reyes", "crowns", "Rowing Club"):
                expect(page.locator("body")).not_to_contain_text(secret)
