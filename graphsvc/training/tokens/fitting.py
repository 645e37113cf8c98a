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
from graphsvc_core.models.llm.layers import layers_of, with_vectors
from graphsvc_core.models.pretrained import cache_argument
from graphsvc_core.progress import Progress
from graphsvc_core.text.keys import digest, question_hash

CHECKPOINT_STEPS = 50

_START = "Read the passages above with care, find the words that answer the next question, and write only those. "
_BATCH = 4  # questions in a step. Each has its own pass, so nothing is padded
_WARM_UP = 10
_DEEP_RATE = 4  # times the learning rate, for all later layers together; 16 did a little worse on nq's dev split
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
    deep: bool = False


def example_loss(generator: Generator, example: Example, vectors: Any) -> Any:
    """The mean over the answer's tokens and the end token.

    The passages come before the vectors and cannot depend on them, so their pass keeps nothing for a gradient.
    """
    model = generator.model
    name = cache_argument(generator.model)
    rest = generator.embed([*example.prompt.after, *example.target[:-1]])
    count = len(example.target)
    with generator.lock:
        with torch.no_grad():
            read = model(inputs_embeds=generator.embed(example.prompt.before)[None], use_cache=True, logits_to_keep=1)
        cache = {name: read.get(name, read.get("past_key_values"))}
        with with_vectors(model, rest[:0], vectors[: example.count], rest) as inputs:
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
    """Its parameters are the embeddings and, for deep tokens, what each later layer adds. That starts as nothing."""

    def __init__(self, reader: LocalReader, recipe: Recipe, lessons: Sequence[Lesson], checkpoint: Path) -> None:
        self._reader = reader
        self._recipe = recipe
        self._lessons = lessons
        self.checkpoint = checkpoint
        start = reader.generator.embed(list(islice(cycle(reader.generator.encode(_START)), recipe.tokens))).float()
        deeper = _deeper_spreads(reader.generator) if recipe.deep else []
        self._parts = [torch.nn.Parameter(part) for part in (start.clone(), *(torch.zeros_like(start) for _ in deeper))]
        spreads = float(start.std()), *(_DEEP_RATE * spread / len(deeper) for spread in deeper)
        self._rates = [recipe.learning_rate * spread for spread in spreads]
        self._optimiser = torch.optim.Adam([{"params": [part]} for part in self._parts])
        material = [(query.text, query.answers, [hit.passage_id for hit in hits]) for query, hits in lessons]
        # `deep` counts only when it is set, so that a checkpoint of format 1 keeps its digest and can be resumed.
        self._run = digest(reader.signature, astuple(recipe)[:-1], material, *["deep"] * recipe.deep)

    @property
    def vectors(self) -> Any:
        return self._joined(self._parts)

    def take(self, step: int) -> None:
        """All that is random in a step follows from the seed and its number."""
        recipe = self._recipe
        chance = random.Random(f"{self._recipe.seed}/{step}")
        self._optimiser.zero_grad()
        for at in range(step * _BATCH, (step + 1) * _BATCH):
            example = draw_example(self._reader, self._lessons[at % len(self._lessons)], recipe.tokens, chance)
            (example_loss(self._reader.generator, example, self.vectors) / _BATCH).backward()
        if not torch.nn.utils.clip_grad_norm_(self._parts, 1).isfinite():
            raise LlmError(f"The training diverged at step {step}. Lower --learning-rate.")
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * min((step + 1) / _WARM_UP, 1) * (1 - step / recipe.steps)
        self._optimiser.step()

    def tokens(self) -> VirtualTokens:
        seen = sorted(question_hash(lesson.query.text) for lesson in self._lessons)
        return VirtualTokens(self.vectors.detach().cpu().numpy(), self._reader.name, self._reader.digest, seen)

    def save(self, step: int) -> None:
        states = [self._optimiser.state[part] for part in self._parts]
        moments = {name: self._joined([state[name] for state in states]).cpu().numpy() for name in _MOMENTS}
        self.tokens().save(self.checkpoint, moments, run=self._run, step=str(step))

    def resume(self) -> int:
        """The step to go on from."""
        if not self.checkpoint.exists():
            return 0
        _, arrays, notes = read_tokens(self.checkpoint)
        if notes.get("run") != self._run:
            raise UsageError(
                f"{self.checkpoint} is from a run with other questions, passages or options. Go back to those, "
                "delete it, or choose another --out."
            )
        for at, part in enumerate(self._parts):
            layer = (slice(None), at) if self._recipe.deep else ...
            saved = {name: torch.tensor(own[layer]).to(part) for name, own in arrays.items()}
            part.data = saved.pop("vectors")
            self._optimiser.state[part] = {"step": torch.tensor(float(notes["step"])), **saved}
        log.info("Going on from step %s.", notes["step"])
        return int(notes["step"])

    def _joined(self, parts: Sequence[Any]) -> Any:
        return torch.stack(list(parts), dim=1) if self._recipe.deep else parts[0]


def _deeper_spreads(generator: Generator) -> list[float]:
    """How large a token's state is as it enters each layer but the first. A median, as a few values are huge."""
    with generator.lock, torch.no_grad():
        inputs = generator.embed([*generator.head, *generator.encode(_START)])[None]
        states = generator.model(inputs_embeds=inputs, output_hidden_states=True, logits_to_keep=1).hidden_states
    return [float(state.float().abs().median()) for state in states[1 : len(layers_of(generator.model))]]
