"""A collection for the web page's tests, and what they do with the page."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from graphsvc import KnowledgeGraph
from support import EXAMPLES, invented_names

MARKUP = '<img src=x onerror="window.ran=1">'
FILLER = "\n\n".join(f"On day {day} the warden walked the shore and saw nothing of note." for day in range(700))
RECORDS = [
    {"id": "adr/1", "title": "ADR 1", "status": "final", "text": "Ferries are moored at Kelmouth."},
    {"id": "adr/2", "title": "ADR 2", "status": "final", "text": "Supersedes: ADR 1\n\nFerries are moored at Ostby."},
    {
        "id": "fares",
        "title": "Fares",
        "status": "draft",
        "tags": ["money", "ferries"],
        "text": "# Fares\n\nThe **fares** of Dana Reyes:\n\n"
        "| Route | Fare |\r\n|---|---|\r\n"
        "| Ostby | 4 crowns |\n\n- Dogs go free",
    },
    {"id": "log", "title": "Shore log", "text": f"{FILLER}\n\n😀 A narwhal surfaced by the pier.\n\n{FILLER}"},
    {"id": "pay", "text": "Dana Reyes hired Oskar Lind. Reyes pays him weekly.", "owner": "Harbour Board"},
]
NAMES = invented_names(40)
RECORDS += [
    {
        "id": f"crew/{at}",
        "text": f"{name} joined the Kelmouth Rowing Club, and knows {' and '.join(NAMES[10 + 3 * at :][:3])}.",
    }
    for at, name in enumerate(NAMES[:10])
]
KEYS = """
[[keys]]
key = "part"
role = "read"
collections = ["default"]
filter = { status = "final" }
"""


def fill_store(folder):
    with KnowledgeGraph(folder, extractor="names") as graph:
        graph.index(EXAMPLES / "corpus")
        graph.add(RECORDS)
    with KnowledgeGraph(folder, "<b>odd</b>", extractor="names") as graph:
        text = f"😀 <script>window.ran=1</script> Ada Quill saw {MARKUP} and ![a](x.png) [here](javascript:ran=1)."
        graph.add({"id": f"{MARKUP}1", "title": MARKUP, "text": text, MARKUP: MARKUP})


def visit(page, service, address="", key="write"):
    page.goto(f"{service.url}/#key={key}&{address}")
    settle(page)


def settle(page):
    expect(page.locator("#view:not([aria-busy]) h1")).to_be_visible()


def ask(page, question):
    page.get_by_role("searchbox").fill(question)
    page.keyboard.press("Enter")


def heading(page):
    return page.get_by_role("heading", level=1)


def press(page, role, name, key="Enter"):
    """By keyboard alone: Tab until it has the focus."""
    expect(target := page.get_by_role(role, name=name, exact=True).first).to_be_visible()
    for _ in range(300):
        if target.evaluate("own => own === document.activeElement"):
            return page.keyboard.press(key) if key else None
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {name}")


def violations(page):
    found = Axe().run(page).response["violations"]
    return [(own["id"], own["nodes"][0]["html"]) for own in found if own["impact"] in ("serious", "critical")]
