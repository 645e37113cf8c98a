"""Training virtual tokens. The reader's own weights take no gradient, and are never written to."""

import logging
import random
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import torch

from graphsvc.answer.readers.local import LocalReader
from graphsvc.answer.readers.virtual_tokens import VirtualTokens, read_tokens
from graphsvc.results import TrainedTokens
from graphsvc.training.tokens.examples import Example, Lesson, draw_example
from graphsvc_core.errors import InputError, LlmError, UsageError
from graphsvc_core.models.llm.generator import Generator
from graphsvc_core.models.pretrained import cache_argument
from graphsvc_core.progress import Progress
from graphsvc_core.text.keys import digest, question_hash

CHECKPOINT_STEPS = 50

_START = "Read the passages above with care, find the words that answer the next question, and write only those. "
_BATCH = 4  # questions in a step. Each has its own pass, so nothing is padded
_WARM_UP = 10
_MOST_HELD_OUT = 32
_MOMENTS = ("exp_avg", "exp_avg_sq")

log = logging.getLogger("graphsvc")


@dataclass(frozen=True, slots=True)
class Recipe:
    """`learning_rate` is a share of the spread of the model's embeddings, so that one value suits all models."""

    tokens: int
    steps: int
    learning_rate: float
    seed: int


def example_loss(generator: Generator, example: Example, vectors: Any) -> Any:
    """The mean over the answer's tokens and the end token.

    The passages come before the vectors and cannot depend on them, so their pass keeps nothing for a gradient.
    """
    model, name = generator.model, cache_argument(generator.model)
    with torch.no_grad():
        read = model(inputs_embeds=generator.embed(example.prompt.before)[None], use_cache=True, logits_to_keep=1)
    rest = generator.embed([*example.prompt.after, *example.target[:-1]])
    inputs, count = torch.cat([vectors[: example.count].to(rest), rest])[None], len(example.target)
    cache = {name: read.get(name, read.get("past_key_values"))}
    logits = model(inputs_embeds=inputs, use_cache=True, logits_to_keep=count, **cache).logits[0, -count:]
    return torch.nn.functional.cross_entropy(logits.float(), torch.tensor(example.target, device=logits.device))


def fit_tokens(
    reader: LocalReader, lessons: Sequence[Lesson], recipe: Recipe, out: Path, progress: Progress
) -> TrainedTokens:
    """A checkpoint is kept beside `out`. A run that is resumed ends with the bits of one that was not stopped."""
    if len(lessons) < 2:
        raise InputError("Training needs at least two questions for which the search finds a passage.")
    shuffled = random.Random(recipe.seed).sample(lessons, len(lessons))
    held = min(max(len(lessons) // 10, 1), _MOST_HELD_OUT)
    training = _Training(reader, recipe, shuffled[held:], out.with_name(f"{out.name}.checkpoint"))
    validation = [
        draw_example(reader, lesson, recipe.tokens, random.Random(at)) for at, lesson in enumerate(shuffled[:held])
    ]
    first = training.resume()
    progress.begin("Training tokens", "steps", recipe.steps - first)
    losses = {}
    for step in range(first, recipe.steps + 1):
        if step % CHECKPOINT_STEPS == 0 or step == recipe.steps:
            if step > first:
                training.save(step)
            with torch.no_grad():
                each = [float(example_loss(reader.generator, example, training.vectors)) for example in validation]
            losses[step] = round(sum(each) / len(each), 4)
            log.info("Step %d of %d: validation loss %.3f.", step, recipe.steps, losses[step])
        if step < recipe.steps:
            training.take(step)
            progress.advance(1, 1)
    training.tokens().save(out)
    training.checkpoint.unlink(missing_ok=True)
    return TrainedTokens(
        file=str(out),
        base_model=reader.name,
        tokens=recipe.tokens,
        steps=recipe.steps,
        resumed_at=first,
        validation=losses,
    )


class _Training:
    def __init__(self, reader: LocalReader, recipe: Recipe, lessons: Sequence[Lesson], checkpoint: Path) -> None:
        self._reader, self._recipe, self._lessons, self.checkpoint = reader, recipe, lessons, checkpoint
        start = reader.generator.embed(list(islice(cycle(reader.generator.encode(_START)), recipe.tokens)))
        self.vectors = torch.nn.Parameter(start.float().clone())
        self._rate = recipe.learning_rate * float(start.float().std())
        self._optimiser = torch.optim.Adam([self.vectors])
        material = [(query.text, query.answers, [hit.passage_id for hit in hits]) for query, hits in lessons]
        self._run = digest(reader.signature, astuple(recipe), material)

    def take(self, step: int) -> None:
        """All that is random in a step follows from the seed and its number."""
        recipe, chance = self._recipe, random.Random(f"{self._recipe.seed}/{step}")
        self._optimiser.zero_grad()
        for at in range(step * _BATCH, (step + 1) * _BATCH):
            example = draw_example(self._reader, self._lessons[at % len(self._lessons)], recipe.tokens, chance)
            (example_loss(self._reader.generator, example, self.vectors) / _BATCH).backward()
        if not torch.nn.utils.clip_grad_norm_([self.vectors], 1).isfinite():
            raise LlmError(f"The training diverged at step {step}. Lower --learning-rate.")
        self._optimiser.param_groups[0]["lr"] = self._rate * min((step + 1) / _WARM_UP, 1) * (1 - step / recipe.steps)
        self._optimiser.step()

    def tokens(self) -> VirtualTokens:
        seen = sorted(question_hash(lesson.query.text) for lesson in self._lessons)
        return VirtualTokens(self.vectors.detach().cpu().numpy(), self._reader.name, self._reader.digest, seen)

    def save(self, step: int) -> None:
        moments = {name: self._optimiser.state[self.vectors][name].cpu().numpy() for name in _MOMENTS}
        self.tokens().save(self.checkpoint, moments, run=self._run, step=str(step))

    def resume(self) -> int:
        """The step to go on from."""
        if not self.checkpoint.exists():
            return 0
        tokens, arrays, notes = read_tokens(self.checkpoint)
        if notes.get("run") != self._run:
            raise UsageError(
                f"{self.checkpoint} is from a run with other questions, passages or options. Go back to those, "
                "delete it, or choose another --out."
            )
        with torch.no_grad():
            self.vectors.copy_(torch.tensor(tokens.vectors))
        moments = {name: torch.tensor(arrays[name], device=self.vectors.device) for name in _MOMENTS}
        self._optimiser.state[self.vectors] = {"step": torch.tensor(float(notes["step"])), **moments}
        log.info("Going on from step %s.", notes["step"])
        return int(notes["step"])
