"""spaCy's entity recogniser, with its moves chosen in NumPy.

spaCy tests each of 74 moves at each word, which costs more than the network. Outside an entity, the best move depends
on the word alone, so here one product finds it for every word. Only the words inside an entity are taken in turn.
"""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from spacy.pipeline import EntityRecognizer
from spacy.tokens import Doc, Span

# What the network sees in a state, in the order of its lower layer.
_WORD, _FIRST_OF_ENTITY, _WORD_BEFORE = _FEATURES = range(3)

Floats = NDArray[np.float32]


class QuickRecogniser:
    """Finds the entities that `recogniser` would. Threads may share it."""

    def __init__(self, recogniser: EntityRecognizer) -> None:
        self._recogniser = recogniser
        self._embedding, self._lower, self._upper = recogniser.model.layers
        self._moves: list[str] = list(map(recogniser.moves.get_class_name, range(recogniser.moves.n_moves)))
        self._begins = np.char.startswith(self._moves, "B-")
        self._units = np.char.startswith(self._moves, "U-") & np.char.not_equal(self._moves, "U-")
        self._outside = np.char.equal(self._moves, "O")

    @staticmethod
    def fits(recogniser: EntityRecognizer) -> bool:
        """Whether it is built as those of spaCy's own small pipelines are."""
        model = recogniser.model
        is_greedy = recogniser.cfg["beam_width"] == 1
        is_whole = model.attrs["has_upper"] and not model.attrs["unseen_classes"]
        return bool(is_greedy and is_whole and model.get_ref("lower").get_dim("nF") == len(_FEATURES))

    def __call__(self, doc: Doc) -> Doc:
        if not len(doc) or doc.has_annotation("ENT_IOB"):  # an earlier component's entities bind the moves
            return cast(Doc, self._recogniser(doc))
        states = self._lower.predict(self._embedding.predict([doc]))
        absent = states[0]
        words = states[1:]
        ends_sentence = np.append(doc.to_array("SENT_START")[1:] == 1, True)
        is_word = doc.to_array("IS_SPACE") == 0

        scores = self._scores(words[:, _WORD] + absent[_FIRST_OF_ENTITY] + absent[_WORD_BEFORE])
        allowed = self._outside | np.outer(is_word, self._units) | np.outer(is_word & ~ends_sentence, self._begins)
        best = np.where(allowed, scores, -np.inf).argmax(axis=1)

        entities: list[Span] = []
        for start in np.flatnonzero(~self._outside[best]).tolist():
            if entities and start < entities[-1].end:
                continue
            label = self._moves[best[start]][2:]
            last = start if self._units[best[start]] else self._last_word(words, ends_sentence, start, label)
            entities.append(Span(doc, start, last + 1, label))
        doc.set_ents(entities)
        return doc

    def _last_word(self, words: Floats, ends_sentence: NDArray[np.bool_], start: int, label: str) -> int:
        """Return where the entity ends that begins at `start`."""
        go_on = self._moves.index(f"I-{label}")
        close = self._moves.index(f"L-{label}")
        at = start + 1
        while not ends_sentence[at]:
            state = words[at, _WORD] + words[start, _FIRST_OF_ENTITY] + words[at - 1, _WORD_BEFORE]
            [scores] = self._scores(state[None])
            if scores[close] > scores[go_on]:
                break
            at += 1
        return at

    def _scores(self, states: Floats) -> Any:
        """Return the score of each move, by [state, move]."""
        hidden = (states + self._lower.get_param("b")).max(axis=-1)
        return self._upper.predict(hidden)
