"""Follow-ups made from 2wiki's two-hop questions, and questions after an unrelated one.

    python bench/follow_ups.py DATA STORE [--set NAME]... [--split dev]

"Where did the director of film X die?" becomes "Who is the director of film X?" and "Where did he die?". Both are
scored on the question's own gold passages.
"""

import argparse
import random
import re
from pathlib import Path

from recall import opened

from graphsvc.evaluation.metrics import estimate, measure
from graphsvc.evaluation.questions import load_dataset

ROLES = "director|performer|composer|creator|founder|author|producer|presenter|father|mother|husband|wife|spouse"
TAIL = r"(?P<tail>(?: ?'s birthday| born| die| study| work at| graduate from| is from| won| got| earned| received)?\?)"
HOPS = [
    re.compile(rf"(?P<head>.*)(?P<hop>the (?P<role>{ROLES}) of .+?){TAIL}"),
    re.compile(
        r"(?P<head>(?:.*? (?:place|date|cause) of \w+ of|Wh\w+ (?:did|does|was|is)|Which \w+|What nationality is) )"
        rf"(?P<hop>.+'s (?P<role>{ROLES})){TAIL}"
    ),
]


def split_up(question: str) -> tuple[str, str] | None:
    """The first hop as a question, and the second with a pronoun."""
    match = next(filter(None, (pattern.fullmatch(question) for pattern in HOPS)), None)
    if not match or match["head"] in ("Who is ", "Who was ") or match["head"].startswith(("Are", "Do ", "Which film")):
        return None
    she, her, hers = ("she", "her", "her") if match["role"] in ("mother", "wife") else ("he", "him", "his")
    if owned := re.fullmatch(r"(.*?)the (.+) of ", match["head"]):
        second = f"{owned[1]}{hers} {owned[2]}{match['tail']}"
    elif "birthday" in match["tail"]:
        second = f"{match['head']}{hers} birthday?"
    else:
        second = f"{match['head']}{her if match['head'].endswith(' of ') else she}{match['tail']}"
    return f"Who is {match['hop'].strip()}?", second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    parser.add_argument("--set", action="append")
    parser.add_argument("--split", default="dev")
    arguments = parser.parse_args()
    for name in arguments.set or ["2wiki-dev"]:
        collection = opened(arguments.data, arguments.store, name, "parser")
        queries = load_dataset(arguments.data / name, arguments.split).queries

        def recall(query, text, previous=None, collection=collection):
            measured = measure(query, (result := collection.search(text, previous=previous)).results)
            return measured.get("evidence@5", measured["recall@5"]), bool(result.carried)

        def show(label, found, name=name):
            scores, carried = zip(*found, strict=True)
            print(f"{name}, {label}: {estimate(list(scores))}; {sum(carried)} of {len(scores)} carry something")

        others = random.Random(0).sample(queries, len(queries))
        show("alone", [recall(query, query.text) for query in queries])
        show("after another", [recall(q, q.text, other.text) for q, other in zip(queries, others, strict=True)])
        if name.startswith("2wiki"):
            pairs = [(query, parts) for query in queries if len(query.gold) == 2 and (parts := split_up(query.text))]
            show("spelt out", [recall(query, query.text) for query, _ in pairs])
            show("the follow-up alone", [recall(query, second) for query, (_, second) in pairs])
            show("with --previous", [recall(query, second, first) for query, (first, second) in pairs])


if __name__ == "__main__":
    main()
