"""The web page with a model that streams, stalls and breaks off."""

import re
import threading

import pytest
from playwright.sync_api import expect

from chat_support import refusal, streamed
from page_support import MARKUP, ask, heading, press, visit
from service_support import Served, until
from support import PETREL

pytestmark = pytest.mark.xdist_group("page")


def test_whatever_the_model_does_the_passages_come_first_and_stay(page, filled, llm):
    card, hits, go_on = page.get_by_role("region", name="Answer"), page.locator(".hit"), threading.Event()

    def again(script):
        llm.script = script
        press(page, "button", "Write again")

    with Served(filled / "store", api_key="write") as service:
        visit(page, service)
        llm.script = llm.hang
        page.get_by_label("Write an answer").check()
        ask(page, PETREL)
        expect(hits).to_have_count(5)
        press(page, "button", "Stop")
        expect(card).to_contain_text("Stopped.")
        expect(card).to_be_focused()

        again(lambda call: streamed("She grew", " up in", finish_reason=None))
        expect(card.get_by_role("alert")).to_contain_text("broke off")
        expect(card).to_contain_text("She grew up inThis is unfinished")
        again(lambda call: refusal(401, "No"))
        expect(card.get_by_role("alert")).to_have_text("The language model cannot be reached.")
        expect(hits).to_have_count(5)

        again(
            lambda call: streamed(
                "According to [2], Sker", lambda: go_on.wait(60), f"row [2]. See {MARKUP} [8]", finish_reason="length"
            )
        )
        expect(card.locator(".said")).to_have_text("According to [2], Sker")
        go_on.set()
        expect(card.locator(".said")).to_have_text(f"According to [2], Skerrow. See {MARKUP}")
        expect(card.locator(".warning")).to_contain_text(["length limit", "does not exist", "No passage supports"])
        calls = len(llm.calls)
        card.get_by_role("link", name="Ilsa Marrowby").click()
        expect(page.locator("mark").first).to_contain_text("She grew up in Skerrow")
        page.go_back()
        expect(card.get_by_role("link", name="Ilsa Marrowby")).to_be_focused()
        assert len(llm.calls) == calls

        llm.script = lambda call: streamed("An engin", llm.ended.wait)
        ask(page, "Who is Ilsa Marrowby?")
        expect(card.locator(".said")).to_have_text("An engin")
        service.process.kill()
        expect(card.get_by_role("alert")).to_contain_text("connection was lost")
        expect(card).to_contain_text("An engin")
        expect(hits).to_have_count(5)
        expect(heading(page)).to_have_text("Who is Ilsa Marrowby?")


def test_a_long_wait_is_counted_and_a_reload_after_stop_does_not_ask_the_model(page, filled, llm):
    card = page.get_by_role("region", name="Answer")
    llm.script = llm.hang
    with Served(filled / "store", api_key="write") as service:
        visit(page, service, f"q={PETREL}&answer=1")
        expect(card).to_contain_text(re.compile(r"for \d+ s so far"))
        until(lambda: llm.calls)
        press(page, "button", "Stop")
        page.reload()
        expect(card.get_by_role("button", name="Write again")).to_be_visible()
        assert len(llm.calls) == 1
