"""Fit the tagger's head, and write it into the package.

    python bench/train_tagger.py DATA

Its examples are the names of tagger/names.toml, where the sets below mention them and in the sentences of
tagger/sentences.toml; and Wikipedia's titles, typed by the noun of their "X is a ..." and mentioned in other articles.
No name that `score.py names` asks for is among them.
"""

import argparse
import json
import random
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import save_file

import graphsvc_ingest.extractors.tagging
from graphsvc_core.records import Document
from graphsvc_core.text.keys import name_key
from graphsvc_ingest.extractors.capitals import find_names
from graphsvc_ingest.extractors.tagging.features import Describer
from graphsvc_ingest.extractors.tagging.tagger import HEAD_FILE, TAGS, Head
from graphsvc_ingest.resolution.subjects import find_subject

SETS = ("beam", "contractnli", "covidqa", "doc2dial", "mtrag-cloud", "news", "obliqa", "peps", "qmsum", "tatqa")
WIKIPEDIA = "hotpotqa"
CHARACTERS = 20_000  # of each document
MENTIONS = 4  # of each name
TITLES = 350  # of each type
SENTENCES = 3  # for each listed name
COINED = 450  # sentences of each type with a name that tells nothing, so that the head must read around it
UNITS = 96
EPOCHS = 25
HELD_OUT = 0.15  # of the names, for the figure that is printed


class Example(NamedTuple):
    text: str
    start: int
    end: int
    tag: str

    @property
    def name(self) -> str:
        return self.text[self.start : self.end]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    chance = random.Random(0)
    listed = {name: tag for tag, names in _table("names", ",").items() for name in names}
    texts = [document.text[:CHARACTERS] for name in SETS for document in _documents(data / name)]
    articles = _documents(data / WIKIPEDIA)
    examples = [
        *_mentions(listed, texts, MENTIONS, chance),
        *_mentions(_titles(articles, chance), [article.text for article in articles], 2, chance),
        *_in_sentences(listed, chance),
    ]
    scored = _scored_names(data)
    examples = [example for example in examples if name_key(example.name).replace(" ", "") not in scored]

    describer = Describer(None)
    with ThreadPoolExecutor(2) as pool:
        rows = pool.map(lambda example: describer.describe(example.text, [(example.start, example.end)])[0], examples)
        features = np.array(list(rows))
    tags = np.array([TAGS.index(example.tag) for example in examples])
    unseen = set(chance.sample(sorted(listed), int(HELD_OUT * len(listed))))
    is_unseen = np.array([example.name in unseen for example in examples])
    guesses = _fitted(features[~is_unseen], tags[~is_unseen]).probabilities(features[is_unseen]).argmax(axis=1)
    print(
        f"{len(examples)} examples. Of unseen names, {np.mean(guesses == tags[is_unseen]):.1%} of mentions are right."
    )

    arrays = {
        name: np.ascontiguousarray(array, np.float16) for name, array in _fitted(features, tags)._asdict().items()
    }
    save_file(arrays, Path(graphsvc_ingest.extractors.tagging.__file__).with_name(HEAD_FILE))


def _table(name: str, separator: str) -> dict[str, list[str]]:
    table = tomllib.loads((Path(__file__).with_name("tagger") / f"{name}.toml").read_text(encoding="utf-8"))
    lines = {tag: text.replace("\n", separator).split(separator) for tag, text in table.items()}
    return {tag: [item.strip() for item in items if item.strip()] for tag, items in lines.items()}


def _documents(folder: Path) -> list[Document]:
    if (folder / "files").exists():
        return [Document(path.name, "", path.read_text(encoding="utf-8")) for path in sorted(folder.glob("files/*"))]
    with (folder / "corpus.jsonl").open(encoding="utf-8") as lines:
        return [Document(row["_id"], row["title"], row["text"]) for row in map(json.loads, lines)]


def _scored_names(data: Path) -> set[str]:
    rows = (row for path in data.glob("*/names.json") for row in json.loads(path.read_bytes()))
    return {name_key(name).replace(" ", "") for row in rows for name in (row["name"], *row["aliases"])}


def _titles(articles: list[Document], chance: random.Random) -> dict[str, str]:
    by_tag = defaultdict(list)
    for subject in filter(None, map(find_subject, articles)):
        if subject.type in TAGS:
            by_tag[subject.type].append(subject.name)
    return {name: tag for tag, names in by_tag.items() for name in chance.sample(names, min(TITLES, len(names)))}


def _mentions(tags: dict[str, str], texts: list[str], most: int, chance: random.Random) -> Iterator[Example]:
    found = defaultdict(list)
    for text in texts:
        for name in find_names(text):
            if name.text in tags:
                found[name.text].append(Example(text, name.start, name.end, tags[name.text]))
    for own in found.values():
        yield from chance.sample(own, min(most, len(own)))


def _in_sentences(listed: dict[str, str], chance: random.Random) -> Iterator[Example]:
    sentences = _table("sentences", "|")
    every = [sentence.replace("_", "it") for own in sentences.values() for sentence in own]

    def example(name: str, tag: str) -> Example:
        before, after = chance.choice(sentences[tag]).split("_")
        before = f"{chance.choice(every)} {before}"
        return Example(f"{before}{name}{after} {chance.choice(every)}", len(before), len(before) + len(name), tag)

    for name, tag in listed.items():
        yield from (example(name, tag) for _ in range(1 if tag == "concept" else SENTENCES))
    words = sorted(name.lower() for name in listed if name.isalpha() and len(name) > 4)
    for tag in ("person", "organization", "place", "product", "work", "event"):
        for _ in range(COINED if tag in ("organization", "product") else COINED // 3):
            first, second = chance.sample(words, 2)
            spellings = [(first[:3] + second[-3:]).title()]
            if tag != "place":
                spellings.append((first[:2] + second[: chance.choice((1, 2))]).upper())
            if tag in ("organization", "product"):
                spellings.append(first[:4].title() + second[:4].title())
            yield example(chance.choice(spellings[:1] if tag == "person" else spellings), tag)


def _fitted(features: np.ndarray, tags: np.ndarray) -> Head:
    torch.manual_seed(0)
    mean = features.mean(axis=0)
    spread = np.maximum(features.std(axis=0), 0.1)
    inputs = torch.from_numpy((features - mean) / spread)
    hidden = torch.nn.Linear(features.shape[1], UNITS)
    output = torch.nn.Linear(UNITS, len(TAGS))
    network = torch.nn.Sequential(torch.nn.Dropout(0.5), hidden, torch.nn.ReLU(), torch.nn.Dropout(0.3), output)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.3)
    for epoch in range(EPOCHS):
        optimiser.param_groups[0]["lr"] = 1e-3 * (1 - epoch / EPOCHS)
        for batch in torch.randperm(len(inputs)).split(128):
            optimiser.zero_grad()
            logits = network(inputs[batch])
            torch.nn.functional.cross_entropy(logits, torch.from_numpy(tags)[batch], label_smoothing=0.05).backward()
            optimiser.step()
    weights = hidden.weight.detach().numpy().T / spread[:, None]
    bias = hidden.bias.detach().numpy() - mean @ weights
    return Head(weights, bias, output.weight.detach().numpy().T, output.bias.detach().numpy())


if __name__ == "__main__":
    main()
