import json

import pytest

from chat_support import completion, refusal
from graphsvc import NotFoundError, UsageError
from overview_support import BEES, SUBJECT, TAXES
from support import CAUSAL, both_stores, cli, needs_torch

SUPPLIER = [
    {"id": "c", "text": "In March 2021, Helix Works (HW) recalled four hundred faulty valves. Gulls nest on the quay."},
    {"id": "a", "text": "Helix Works won the contract for the new lock gates.", "date": "2 May 2023"},
    {"id": "b", "text": "Helix Works opened a second foundry at Kelmouth in 2019."},
    {"id": "d", "text": "Helix Works is a maker of pumps and valves for canals."},
]


def cited(summary):
    documents = {hit.passage_id: hit.document_id for hit in summary.results}
    return [documents[id] for sentence in summary.sentences for id in sentence.citations]


def echo(call):
    """Rewords each note, and draws one conclusion from the first two."""
    notes = list(call.message["notes"].items())
    sentences = [{"text": f"We read: {text}", "sources": [int(number)]} for number, text in notes]
    return completion(
        {
            "sentences": sentences,
            "implications": [{"text": f"So {notes[0][1]} {notes[-1][1]}", "sources": [1, len(notes)]}],
        }
    )


@both_stores
def test_a_collection_is_summarised_in_whole_sentences_from_every_topic(village):
    summary = village.summarize(words=60)
    texts = {hit.passage_id: hit.text for hit in summary.results}
    assert all(own.text == texts[own.citations[0]] and own.origin == "quoted" for own in summary.sentences)
    assert {SUBJECT[id] for id in cited(summary)} == {"bees", "ferry", "tax"}
    assert sum(len(own.text.split()) for own in summary.sentences) <= 60
    assert {SUBJECT[id] for id in cited(village.summarize(filter={"on": "tax"}))} == {"tax"}
    nothing = village.summarize(filter={"on": "ships"})
    assert (nothing.sentences, nothing.reason) == ([], "No document passes the filter.")
    [topic] = [topic for topic in village.topics() if "bees0" in topic.documents]
    assert {SUBJECT[id] for id in cited(village.summarize(topic=topic.id))} == {"bees"}


def test_a_document_s_summary_is_shorter_in_order_and_without_repeats_or_headings(new_graph):
    graph, sentences = new_graph(passage_words=40), [*BEES, *[BEES[2]] * 5, *TAXES]
    graph.add({"id": "log", "text": "# Notes\n\n" + " ".join(sentences) + " Yes. Is that all there is to say of it?"})
    chosen = [own.text for own in graph.summarize(document="log").sentences]
    assert 2 <= len(chosen) == len(set(chosen)) <= 6
    assert chosen == sorted(chosen, key=sentences.index)
    assert chosen[0] == BEES[0]


@both_stores
def test_a_profile_says_what_it_is_and_then_goes_by_date(graph):
    graph.add(SUPPLIER)
    summary = graph.summarize(entity="HW")
    assert (summary.title, summary.entity.aliases, cited(summary)) == ("Helix Works", ["HW"], ["d", "b", "c", "a"])
    assert "Gulls" not in str(summary.sentences)
    assert cited(graph.summarize(entity="Helix Works", filter={"id": ["a", "b"]})) == ["b", "a"]


def test_what_is_absent_or_filtered_out_is_not_found_and_one_thing_is_asked_for(village):
    for subject in ({"document": "tax0"}, {"entity": "Revenue Office"}):
        assert village.summarize(**subject).sentences
        with pytest.raises(NotFoundError):
            village.summarize(**subject, filter={"on": "bees"})
    with pytest.raises(UsageError, match="one thing"):
        village.summarize(document="tax0", entity="Revenue Office")


def test_a_model_writes_from_the_leaves_up_and_reflects_once_for_the_same_evidence(llm, village, monkeypatch):
    monkeypatch.setattr("graphsvc.answer.summaries.pipeline.LEAF_WORDS", 70)
    llm.script, before = echo, list(village.export())
    summary = village.summarize()
    assert 3 <= summary.llm_calls == len(llm.calls) <= 7
    assert all(text.startswith("We read") for text in llm.calls[-1].message["notes"].values())
    *written, reflection = summary.sentences
    assert ({own.origin for own in written}, reflection.origin, summary.reader) == (
        {"written"},
        "reflection",
        "scripted",
    )
    texts = {hit.passage_id: hit.text for hit in summary.results}
    assert all(texts[id] in own.text for own in summary.sentences for id in own.citations)
    again = village.summarize()
    assert (again.sentences, again.llm_calls, list(village.export())) == (summary.sentences, 0, before)
    assert village.ask("What is in here?").points == summary.sentences


@pytest.mark.parametrize("how", ["filtered", "deleted"])
def test_nothing_that_a_passage_fed_is_shown_without_it(llm, village, how, tmp_path):
    llm.script = echo
    source = village.summarize().results[0]
    if how == "deleted":
        village.delete(source.document_id)
    summary = village.summarize(filter={"id": {"ne": source.document_id}} if how == "filtered" else None)
    assert summary.sentences[-1].origin == "reflection"
    assert source.text not in json.dumps(summary.to_dict())
    if how == "deleted":
        village.compact()
        assert not any(source.text.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_a_sentence_cites_what_was_shown_and_has_its_words_or_is_dropped(llm, graph):
    graph.add(SUPPLIER)
    true = "Helix Works makes pumps and valves."
    items = [
        [true, [1, 99]],
        ["2. Helix Works won the lock gates.", [99]],
        ["Pirates sank nine galleons.", [1]],
        [true, []],
    ]
    llm.script = lambda _: completion({"sentences": [{"text": text, "sources": own} for text, own in items] + [7]})
    summary = graph.summarize(entity="Helix Works")
    assert ([own.text for own in summary.sentences], cited(summary)) == (
        [true, "Helix Works won the lock gates."],
        ["d", "a"],
    )


@pytest.mark.parametrize("reply", [refusal(401, "bad key"), completion("I would rather not."), None])
def test_if_the_model_fails_or_the_budget_is_spent_sentences_are_quoted(llm, village, new_graph, address, reply):
    llm.script, budget = lambda _: reply, [] if reply else ["--max-tokens", "10"]
    done = cli("summarize", "--store", address, "--json", *budget)
    summary = json.loads(done.stdout)
    assert summary["sentences"] == new_graph(reader="quote").summarize().to_dict()["sentences"]
    assert (done.returncode, summary["reader"], bool(llm.calls)) == (3, None, bool(reply))
    assert summary["warnings"][0]["message"] in done.stderr


@needs_torch
def test_a_real_local_model_writes_only_what_it_cites(new_graph, monkeypatch):
    monkeypatch.setenv("GRAPHSVC_LLM_REPLY_TOKENS", "120")
    (graph := new_graph(reader=CAUSAL)).add(SUPPLIER)
    summary = graph.summarize(entity="Helix Works", words=25)
    assert (summary.llm_calls, summary.reader, summary.warnings) == (1, CAUSAL, [])
    assert "Helix Works" in summary.sentences[0].text
    assert cited(summary)
