"""A reader that runs in this process. Small models cannot be trusted to cite, so it is not asked to."""

import re
import threading
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphsvc.answer.readers.protocol import NO_ANSWER, OnCalls, OnText, Reading, Source, Task
from graphsvc.answer.readers.replies import is_abstention, next_step, unless_abstaining
from graphsvc_core.models.hub import model_folder
from graphsvc_core.models.llm.generator import UNWRITABLE, Generator, Prompt, Written
from graphsvc_core.models.pretrained import weights_digest
from graphsvc_core.settings import Settings
from graphsvc_core.text.keys import digest

ANSWER_TOKENS = 32

_SAMPLE_TOKENS = 16  # the longest of many samples sets their time
_STEP_TOKENS = 64
_LARGEST_WINDOW = 4096  # unless it is set: a longer prompt takes a CPU many seconds
PASSAGE = "{title}{text}\n\n"
ANSWER = f'Give a short answer from the text above, or "{NO_ANSWER}" if it has none.\nQuestion: {{question}}'
_CLOSED_BOOK = "Give a short answer.\nQuestion: {question}"
_REASON = "Question: {question}\nReason step by step from the text above, one fact at a time."

# On the logit of abstaining, for encoder-decoders. Without it flan-t5-base gave up on 15% of nq's dev questions, and on
# 74% with their gold passages removed; with it, on 8% and 63%.
_ABSTAIN_BIAS = -1.5

_DAMAGED_WORD = re.compile(rf"(?<!\w)\w*{UNWRITABLE}[\w{UNWRITABLE}]*")
_RARE_CHARACTERS = r"(?:[^\x00-\x7f]|[<{}^~\\`]){1,40}"

_loading = threading.Lock()


class LocalReader:
    """Implements `Reader`. The model is loaded on first use, and once for all collections."""

    is_llm = True

    def __init__(self, name: str, settings: Settings, vectors: NDArray[np.float32] | None = None) -> None:
        """`vectors` are those of the virtual tokens."""
        self.name = name
        self.vectors = vectors
        self._settings = settings

    @cached_property
    def folder(self) -> Path:
        return model_folder(self.name, self._settings.models)

    @cached_property
    def generator(self) -> Generator:
        with _loading:
            return _loaded(self.name, self.folder)

    @cached_property
    def digest(self) -> str:
        return weights_digest(self.folder)

    @cached_property
    def signature(self) -> str:
        prompts = PASSAGE, ANSWER, _CLOSED_BOOK, ANSWER_TOKENS, _SAMPLE_TOKENS, _ABSTAIN_BIAS
        tokens = [] if self.vectors is None else [self.vectors.tobytes().hex()]
        return digest(self.digest, prompts, self._settings.reader_window, *tokens)

    def room(self, task: Task) -> int:
        generator = self.generator
        window = self._settings.reader_window or min(generator.window, _LARGEST_WINDOW)
        window = min(window, generator.window) if generator.has_fixed_window else window
        prompts = [self._prompt(task, instruction) for instruction in (ANSWER, _REASON)]
        reserved = _STEP_TOKENS * generator.is_causal + (0 if self.vectors is None else len(self.vectors))
        return window - max(len(prompt.before) + len(prompt.after) for prompt in prompts) - reserved

    def size(self, source: Source) -> int:
        return (
            len(self.generator.encode(_written(source))) + self.generator.is_causal
        )  # joined, a break may count twice

    def answer(self, task: Task, on_text: OnText | None = None) -> Reading:
        show = on_text and (lambda text: on_text(unless_abstaining(_restored(text, task).partition(UNWRITABLE)[0])))
        written = self.generator.write(self.prompt(task), ANSWER_TOKENS, self._settings.llm_timeout, show)
        return _reading(written, task)

    def reason(self, task: Task) -> str | None:
        written = self.generator.write(self._prompt(task, _REASON), _STEP_TOKENS, self._settings.llm_timeout)
        return next_step(_restored(written.text, task), task.notes)

    def sample(self, task: Task, count: int, seed: int, on_calls: OnCalls) -> list[Reading]:
        on_calls(1)
        drawn = self.generator.sample(self.prompt(task), _SAMPLE_TOKENS, self._settings.llm_timeout, count, seed)
        return [_reading(written, task) for written in drawn for _ in range(written.times)]

    def prompt(self, task: Task) -> Prompt:
        """The one that asks for the answer. The notes are left out: a small model repeats their mistakes."""
        prompt = self._prompt(task, ANSWER if task.sources else _CLOSED_BOOK)
        if not task.sources:
            return prompt
        if self.generator.is_causal:
            return replace(prompt, vectors=self.vectors)
        openings = (self.generator.encode(word)[0] for word in (NO_ANSWER, NO_ANSWER.capitalize()))
        return replace(prompt, first_bias=dict.fromkeys(openings, _ABSTAIN_BIAS))

    def close(self) -> None:
        """The model stays, for other collections."""

    def _prompt(self, task: Task, instruction: str) -> Prompt:
        generator = self.generator
        passages = generator.encode("".join(map(_written, task.sources)))
        asked = generator.encode(instruction.format(question=task.question))
        return Prompt([*generator.head, *passages], [*asked, *generator.tail])


def _reading(written: Written, task: Task) -> Reading:
    answer = None if is_abstention(written.text) else _restored(written.text, task)
    return Reading(answer, whole=written.whole, tokens=written.scores if task.scored else ())


def _written(source: Source) -> str:
    return PASSAGE.format(title=source.title and f"{source.title}: ", text=source.text)


def _restored(text: str, task: Task) -> str:
    """T5 has no token for Ø or ž. A word that it copied gets them back from where it stands."""

    def original(word: re.Match[str]) -> str:
        pattern = _RARE_CHARACTERS.join(map(re.escape, re.split(f"{UNWRITABLE}+", word[0])))
        given = "\n".join([task.question, *(f"{source.title} {source.text}" for source in task.sources)])
        spellings = set(re.findall(rf"(?<!\w){pattern}(?!\w)", given))
        return str(spellings.pop()) if len(spellings) == 1 else word[0]

    return _DAMAGED_WORD.sub(original, text)


@lru_cache(maxsize=1)
def _loaded(name: str, folder: Path) -> Generator:
    return Generator(name, folder)
