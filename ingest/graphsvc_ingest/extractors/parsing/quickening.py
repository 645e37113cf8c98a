"""Making a loaded spaCy pipeline quicker, with the same parses whatever texts it takes together."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import AttributeRuler, DependencyParser, EntityRecognizer, TrainablePipe
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from graphsvc_ingest.extractors.parsing.products import OnnxOps
from graphsvc_ingest.extractors.parsing.recognising import QuickRecogniser

_READ = {"POS", "TAG", "DEP"}  # of what the attribute ruler may set


def quicken(nlp: Language) -> None:
    ops = OnnxOps()
    for name, component in nlp.pipeline:
        if isinstance(component, TrainablePipe):
            _multiply_with(ops, component.model)
        if isinstance(component, DependencyParser):
            layers = component.model.layers
            layers[0] = Model("each_alone", _each_alone, layers=[layers[0]])
        elif isinstance(component, EntityRecognizer) and QuickRecogniser.fits(component):
            _replace(nlp, name, QuickRecogniser(component))
        elif isinstance(component, AttributeRuler) and (ruler := _QuickRuler.of(component)):
            _replace(nlp, name, ruler)


def parse_all(nlp: Language, texts: Sequence[str]) -> list[Doc]:
    """Only the parser's steps are taken together. Alone, each is mostly BLIS's overhead."""
    docs = list(map(nlp.make_doc, texts))
    for _, component in nlp.pipeline:
        if isinstance(component, DependencyParser) and all(map(len, docs)):
            component.set_annotations(docs, component.predict(docs))
        else:
            docs = list(map(component, docs))
    return docs


def _replace(nlp: Language, name: str, component: Callable[[Doc], Doc]) -> None:
    nlp._components[nlp.component_names.index(name)] = name, component


def _multiply_with(ops: OnnxOps, model: Model[Any, Any]) -> None:
    """Give `ops` to the layers that do nearly all the work. Each of those sees one text at a time."""
    for layer in model.walk():
        if layer.name == "maxout" and type(layer.ops) is NumpyOps:
            layer.ops = ops


def _each_alone(model: Model[Any, Any], docs: Sequence[Doc], is_train: bool) -> tuple[Any, None]:
    return np.concatenate([model.layers[0].predict([doc]) for doc in docs]), None


class _QuickRuler:
    """The ruler tries every rule at every word. Here, the part of speech is kept for each tag, relation and word."""

    def __init__(self, single: AttributeRuler, rest: AttributeRuler, words: set[str]) -> None:
        self._single = single
        self._rest = rest
        self._words = {single.vocab.strings.add(word) for word in words}
        self._known: dict[tuple[int, int, int], int] = {}

    @classmethod
    def of(cls, ruler: AttributeRuler) -> "_QuickRuler | None":
        """Rules that set nothing that is read are dropped. `None` unless the plain ones come before the others."""
        rules: list[Any] = [
            {**rule, "attrs": attrs}
            for rule in ruler.patterns
            if (attrs := {name: value for name, value in dict(rule["attrs"]).items() if name in _READ})  # type: ignore[arg-type]
        ]
        count = sum(map(_is_plain, rules))
        if not count or not all(map(_is_plain, rules[:count])):
            return None
        single = AttributeRuler(ruler.vocab)
        rest = AttributeRuler(ruler.vocab)
        single.add_patterns(rules[:count])
        rest.add_patterns(rules[count:])
        wanted = (pattern[0].get("LOWER", "") for rule in rules[:count] for pattern in rule["patterns"])
        return cls(single, rest, {word for own in wanted for word in ([own] if isinstance(own, str) else own["IN"])})

    def __call__(self, doc: Doc) -> Doc:
        for token, (tag, relation, word) in zip(doc, doc.to_array(["TAG", "DEP", "LOWER"]).tolist(), strict=True):
            if (key := (tag, relation, word * (word in self._words))) not in self._known:
                [alone] = probe = Doc(doc.vocab, words=[token.lower_ if key[2] else "x"])
                alone.tag = tag
                alone.dep = relation
                self._known[key] = self._single(probe)[0].pos
            token.pos = self._known[key] or token.pos
        return self._rest(doc) if self._rest.attrs else doc


def _is_plain(rule: Any) -> bool:
    """Whether it sets only the part of speech, by the word's own tag, relation and spelling."""
    tokens = [token for pattern in rule["patterns"] for token in pattern]
    is_single = len(tokens) == len(rule["patterns"]) and all(
        token.keys() <= {"TAG", "DEP", "LOWER"} for token in tokens
    )
    words = [token.get("LOWER", "") for token in tokens]
    return (
        is_single and rule["attrs"].keys() == {"POS"} and all(isinstance(w, str) or w.keys() == {"IN"} for w in words)
    )
