"""Generate small data sets, in the BEIR layout, whose documents are nearly alike. All of the wording is invented.

    python bench/look_alikes.py FOLDER

Public sets are large and varied. A team's own folder is often neither, and what tells its documents apart is one
field, one value, a subject that is named once, or a link. These sets teach the ranker that. They have only a dev split.
"""

import argparse
import json
import random
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

SIZES = (5, 8, 12, 20, 30)
_SYLLABLES = "bar cal den fen gar hol kel lin mor nor pel ran sel tor var wen".split()  # noqa: SIM905
_GIVEN = "Alma Boris Clara Dirk Edith Felix Greta Henrik Irene Jasper Karin Leon Marta Nico Olga Pavel".split()  # noqa: SIM905
_THINGS = """bakery boathouse chapel cinema clinic creamery depot gallery granary gymnasium hatchery hostel kennel
    laundry library maltings museum nursery observatory orchard pottery printworks quarry school smithy stables theatre
    vineyard warehouse windmill""".split()  # noqa: SIM905
# A fact, with a number, and questions on it.
_FACTS = [
    ("The yearly rent comes to {} crowns.", "What is the yearly rent {}?|How much rent is paid {}?"),
    ("Inspectors counted {} cracked panes.", "How many panes were cracked {}?|What did the inspectors count {}?"),
    ("The boiler will be replaced within {} weeks.", "When will the boiler be replaced {}?"),
    ("Insurance covers losses of up to {} crowns.", "What does the insurance cover {}?|How high is the cover {}?"),
    ("There are {} people on the night shift.", "How many work nights {}?|What is the size of the night shift {}?"),
]
_FILLERS = """Nothing further was raised under this item.|The figures were checked twice, and agree with the ledger.|
    A copy has gone to all who asked for one.|The matter will be looked at again in due course.|Several people spoke,
    and no vote was needed.|Earlier papers remain on file at the front desk.|Thanks are due to the volunteers who gave
    up an evening.|No change is proposed to the present arrangements.|The weather held up some of the work."""
# What ties a person to a body, and the body to a fact; a question that words neither so; and a page that has its words.
_HOPS = [
    (
        "{b} took on {p} last autumn.",
        "{b} makes cheese. Its premises are at {x}.",
        "Which village is home to the firm that {p} works for?",
        "{x} is a village. Many a firm works from a home in the village.",
    ),
    (
        "{p} has enrolled at {b}.",
        "{b} teaches music. It is run by Rector {x}.",
        "Who heads the college of {p}?",
        "Rector {x} once wrote on who heads a college, and how a college is headed.",
    ),
    (
        "{b} has signed {p} for two seasons.",
        "{b} wears green. Its matches are held at {x} Park.",
        "At what ground does the club of {p} play?",
        "{x} Park is a ground. Any club may play on the ground on Sundays.",
    ),
]


class Item(NamedTuple):
    """A document, and questions on it, each with its gold ids and its gold sentence, if any."""

    document: dict[str, object]
    questions: list[tuple[str, list[str], str]]


def _word(chance: random.Random) -> str:
    return "".join(chance.sample(_SYLLABLES, 3)).title()


def _filler(chance: random.Random, count: int) -> str:
    return " ".join(chance.choices(" ".join(_FILLERS.split()).replace("| ", "|").split("|"), k=count))


def fields(chance: random.Random, size: int) -> Iterator[Item]:
    """Copies of one form, which differ in their ids, their metadata, or a value in their text."""
    (fact, wordings) = chance.choice(_FACTS)
    title = chance.choice(["Site record", "Annual return", ""])
    for at, thing in enumerate(chance.sample(_THINGS, size)):
        author = f"{chance.choice(_GIVEN)} {_word(chance)}"
        day = date(2021, 1, 1) + timedelta(chance.randrange(900))
        code = f"RT-{chance.randrange(100, 999)}"
        version = ".".join(map(str, chance.choices(range(1, 7), k=3)))
        text = f"Form {code}, edition {version}. {fact.format(chance.randrange(10, 99))} Filed on {day:%d %B %Y}."
        ways = (
            f"for the {thing}",
            f"according to {author}",
            f"as of {day}",
            f"in {code.replace('-', '')}",
            f"in {version}",
        )
        questions = [(chance.choice(wordings.split("|")).format(way), [f"{thing}/{at}"], "") for way in ways]
        yield Item(
            {"_id": f"{thing}/{at}", "title": title, "text": text, "author": author}, chance.sample(questions, 2)
        )


def subjects(chance: random.Random, size: int) -> Iterator[Item]:
    """Reports that name their subject only at the start."""
    title = chance.choice(["Report of a visit", ""])
    for at, thing in enumerate(chance.sample(_THINGS, min(size, 12))):
        facts = [(fact.format(100 + 7 * at), wordings) for fact, wordings in chance.sample(_FACTS, 2)]
        parts = [f"{text} {_filler(chance, 13)}" for text in (f"This report concerns the {thing}.", *dict(facts))]
        questions = [(chance.choice(own.split("|")).format(f"at the {thing}"), [str(at)], fact) for fact, own in facts]
        yield Item({"_id": str(at), "title": title, "text": "\n\n".join(parts)}, questions)


def hops(chance: random.Random, size: int) -> Iterator[Item]:
    """Two steps, beside pages that have the question's words and answer nothing."""
    first, second, question, decoy = chance.choice(_HOPS)
    for at in range(min(size, 16)):
        names = {"p": f"{chance.choice(_GIVEN)} {_word(chance)}", "b": f"{_word(chance)} House", "x": _word(chance)}
        asked = [(question.format(**names), [f"a{at}", f"b{at}"], "")]
        yield Item(
            {"_id": f"a{at}", "title": "Notices", "text": f"{first.format(**names)} {_filler(chance, 1)}"}, asked
        )
        yield Item({"_id": f"b{at}", "title": names["b"], "text": second.format(**names)}, [])
        yield Item({"_id": f"c{at}", "title": names["x"], "text": decoy.format(**names)}, [])


SETS = {f"alike-{make.__name__}-{size}": (make, size) for make in (fields, subjects, hops) for size in SIZES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for name, (make, size) in SETS.items():
        items = list(make(random.Random(name), size))
        folder = parser.parse_args().folder / name
        asked = list(enumerate(question for item in items for question in item.questions))
        queries = [
            {"_id": f"q{at}", "text": text, "metadata": {"evidence": [own] * bool(own)}} for at, (text, _, own) in asked
        ]
        (folder / "qrels").mkdir(parents=True, exist_ok=True)
        for file, rows in (("corpus", [item.document for item in items]), ("queries", queries)):
            (folder / f"{file}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        pairs = [f"q{at}\t{id}\t1\n" for at, (_, gold, _) in asked for id in gold]
        (folder / "qrels" / "dev.tsv").write_text("".join(["query-id\tcorpus-id\tscore\n", *pairs]))


if __name__ == "__main__":
    main()
