"""What virtual tokens learn from: a question, some of the passages that our own search returns, and the answer."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphsvc.answer.context import fit_context
from graphsvc.answer.metrics import contains, normal_words
from graphsvc.answer.readers.local import ANSWER_TOKENS, LocalReader
from graphsvc.answer.readers.protocol import NO_ANSWER, Task
from graphsvc.evaluation.questions import LabelledQuestion
from graphsvc.results import Hit
from graphsvc_core.models.llm.generator import Prompt


class Lesson(NamedTuple):
    query: LabelledQuestion
    hits: Sequence[Hit]


@dataclass(frozen=True, slots=True)
class Example:
    """`target` is the answer's tokens and the end token. `count` is how many of the virtual tokens it uses."""

    prompt: Prompt
    target: list[int]
    count: int


def draw_example(reader: LocalReader, lesson: Lesson, tokens: int, chance: random.Random) -> Example:
    """The best few passages in a random order, and a random count of tokens.

    Counts are spread evenly on a log scale. Spread plainly, one token alone would get a fiftieth of a short run.
    """
    query, hits = lesson
    context = fit_context(reader, query.text, hits[: chance.randint(1, len(hits))])
    sources = chance.sample(list(context.task.sources), len(context.task.sources))
    texts = [normal_words(f"{source.title} {source.text}") for source in sources]
    held = [answer for answer in query.answers if any(contains(text, normal_words(answer)) for text in texts)]
    has_gold = bool(query.gold) and query.gold <= {hit.document_id for hit in context.shown}
    # Taught to answer without evidence, the reader would lose its way of abstaining.
    answer = held[0] if held else query.answers[0] if has_gold else NO_ANSWER
    generator = reader.generator
    target = [*generator.encode(generator.answer_lead + answer)[: ANSWER_TOKENS - 1], generator.tokenizer.eos_token_id]
    return Example(reader.prompt(Task(query.text, sources)), target, min(int((tokens + 1) ** chance.random()), tokens))
