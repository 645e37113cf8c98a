import json
from functools import partial

import numpy as np
import pytest
from spacy.tokens import Span

from graphsvc import ModelError
from graphsvc_ingest.extractors import DEFAULT_SPACY_MODEL
from graphsvc_ingest.extractors.names import NamesExtractor
from graphsvc_ingest.extractors.parsing.pipelines import load_parser, load_pipeline
from graphsvc_ingest.extractors.parsing.quickening import parse_all
from graphsvc_ingest.extractors.parsing.recognising import QuickRecogniser
from graphsvc_ingest.extractors.tagging.tagger import load_tagger
from support import EXAMPLES, resolved, triples


@pytest.fixture(scope="module")
def extract(spacy_pipeline):
    from graphsvc_ingest.extractors.parsing.pipelines import load_parser

    return partial(resolved, load_parser("en_core_web_sm", None))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("Mary Stone founded Acme Corp.", ["Mary Stone | founded | Acme Corp"], id="active"),
        pytest.param("Acme Corp was founded by Mary Stone.", ["Acme Corp | was founded by | Mary Stone"], id="passive"),
        pytest.param(
            "Mary Stone, the daughter of John Hill, lives in Boston.",
            ["Mary Stone | is daughter of | John Hill", "Mary Stone | lives in | Boston"],
            id="apposition",
        ),
        pytest.param(
            "Mary Stone and John Hill visited Paris and Berlin.",
            [f"{who} | visited | {where}" for who in ("Mary Stone", "John Hill") for where in ("Paris", "Berlin")],
            id="conjoined nouns",
        ),
        pytest.param(
            "Mary Stone married John Hill and moved to Boston.",
            ["Mary Stone | married | John Hill", "Mary Stone | moved to | Boston"],
            id="conjoined verbs",
        ),
        pytest.param(
            "The bridge was designed and built by John Hill.",
            ["bridge | was designed by | John Hill", "bridge | was built by | John Hill"],
            id="shared agent",
        ),
        pytest.param(
            "Night Train is a 1950 film directed by John Hill.",
            ["Night Train | directed by | John Hill"],
            id="participle",
        ),
        pytest.param(
            "Mary Stone hired John Hill, who studied at Harvard.",
            ["John Hill | studied at | Harvard"],
            id="relative clause",
        ),
        pytest.param("Warfarin inhibits the liver enzyme.", ["Warfarin | inhibits | liver enzyme"], id="common nouns"),
    ],
)
@pytest.mark.slow
def test_triples_come_from_the_parse(extract, text, expected):
    assert triples(extract("", text)) >= set(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mary Stone did not marry John Hill.", "Mary Stone | did not marry | John Hill"),
        ("Mary Stone didn't marry John Hill.", "Mary Stone | did not marry | John Hill"),
        ("Mary Stone never visited Paris.", "Mary Stone | never visited | Paris"),
        ("Mary Stone refused to join Microsoft.", "Mary Stone | refused to join | Microsoft"),
        ("Mary Stone has no children.", "Mary Stone | has no | children"),
    ],
)
def test_negation_is_kept(extract, text, expected):
    assert triples(extract("", text)) == {expected}


@pytest.mark.parametrize("title", ["Mary Stone (chemist)", ""])
def test_pronouns_and_the_surname_stand_for_the_subject(extract, title):
    extraction = extract(
        title, "Mary Stone is a chemist. She studied at Harvard. Her father was John Hill. Stone married Paul Green."
    )
    assert [mention.name for mention in extraction.mentions if mention.about] == ["Mary Stone"]
    assert triples(extraction) >= {
        "Mary Stone | studied at | Harvard",
        "John Hill | was father of | Mary Stone",
        "Mary Stone | married | Paul Green",
    }


def test_a_pronoun_of_another_gender_is_not_the_subject(extract):
    found = triples(extract("Mary Stone", "She married John Hill. He died in Boston."))
    assert found == {"Mary Stone | married | John Hill", "John Hill | died in | Boston"}


def test_dates_are_values_and_compounds_are_phrases(extract):
    kinds = {m.name: m.kind for m in extract("", "John Hill built a steam engine in 1820.").mentions}
    assert kinds == {"John Hill": "name", "steam engine": "phrase", "1820": "value"}


def test_a_missing_pipeline_is_named_and_no_collection_is_made(new_graph, store):
    with pytest.raises(ModelError, match="spacy download xx_absent"):
        new_graph(extractor="parser", spacy_model="xx_absent").add(["Text."])
    assert store.head() is None


@pytest.mark.parametrize(
    "text",
    [
        "If Microsoft buys Initech, prices rise.",
        "Rumours that Google acquired Initech are false.",
        "Mary Stone denied that John Hill founded Initech.",
    ],
)
def test_what_is_only_supposed_or_denied_is_no_fact(extract, text):
    for extractor in (extract, partial(resolved, NamesExtractor(load_tagger(None)))):
        assert not [triple for triple in triples(extractor("", text)) if "Initech" in triple]


def test_she_is_the_person_just_named_and_not_the_team(extract):
    assert "Mary Stone | reports to | John Hill" in triples(
        extract("Team Falcon", "Team Falcon is led by Mary Stone. She reports to John Hill.")
    )


def test_markup_is_no_part_of_entities_or_facts(extract):
    text = """---
tags: [hr]
---
## Tools
- Jira
- PagerDuty

<p>**Mary Stone** lives in [Oslo](https://example.org/Map).</p>

| Owner | City |
|---|---|
| John Hill | Bergen |

```sh
# Install Things
```"""
    for extraction in (extract("", text), partial(resolved, NamesExtractor(load_tagger(None)))("", text)):
        names = {mention.name for mention in extraction.mentions}
        assert {"PagerDuty", "Mary Stone", "Oslo", "John Hill", "Bergen"} <= names
        assert all(name.replace(" ", "").isalpha() and name not in ("Install Things", "Map") for name in names)
        assert triples(extraction) == {"Mary Stone | lives in | Oslo", "John Hill | city | Bergen", "d | tags | hr"}


def test_passages_that_are_parsed_together_get_what_each_gets_alone_from_an_unchanged_pipeline(spacy_pipeline):
    texts = [json.loads(line)["text"] for line in (EXAMPLES / "corpus" / "people.jsonl").read_text().splitlines()]
    texts += ["", "There is  nothing that he has, but you do.", "Ada left. " * 400, texts[0]]
    quick, unchanged = load_parser(DEFAULT_SPACY_MODEL, None), load_pipeline(DEFAULT_SPACY_MODEL, None)
    assert quick.extract_all([("", text) for text in texts]) == [quick.extract("", text) for text in texts]
    for text, doc in zip(texts[:5], parse_all(quick._nlp, texts[:5]), strict=True):
        assert np.array_equal(doc.tensor, quick._nlp(text).tensor)
    read = ["POS", "TAG", "DEP", "HEAD", "ENT_TYPE", "ENT_IOB"]
    assert all(np.array_equal(quick._nlp(text).to_array(read), unchanged(text).to_array(read)) for text in texts)
    assert not isinstance(quick._nlp.get_pipe("attribute_ruler"), type(unchanged.get_pipe("attribute_ruler")))


@pytest.mark.parametrize("preset", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "Norway",
        "They sailed to New South Wales",
        "She left the Royal Bank of  Scotland. Ada Quill stayed until 3 May 2021.",
        "  Oslo  and Bergen paid more than $4 million to the United Nations High Commissioner for Refugees.",
    ],
)
def test_the_quick_recogniser_makes_the_moves_that_spacy_makes(pipeline_without_entities, text, preset):
    nlp, recogniser = pipeline_without_entities
    docs = [nlp(text), nlp(text)]
    for doc in docs * preset:
        doc.set_ents([Span(doc, 0, 1, "LAW")], default="missing")
    assert QuickRecogniser.fits(recogniser)
    quick = [(span.start, span.end, span.label_) for span in QuickRecogniser(recogniser)(docs[0]).ents]
    assert quick
    assert quick == [(span.start, span.end, span.label_) for span in recogniser(docs[1]).ents]


@pytest.fixture(scope="module")
def pipeline_without_entities(spacy_pipeline):
    nlp = load_pipeline(DEFAULT_SPACY_MODEL, None)
    _, recogniser = nlp.remove_pipe("ner")
    return nlp, recogniser


@pytest.mark.parametrize("quality", ["non-existent", "non-negotiable", "semi-permanent"])
def test_half_of_a_hyphenated_word_is_no_quality(extract, quality):
    found = triples(extract("", f"The harbour's night patrol is {quality}."))
    assert [triple for triple in found if not triple.endswith((quality, "patrol"))] == []
