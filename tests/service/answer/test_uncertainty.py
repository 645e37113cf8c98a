"""The signals of a reader's uncertainty, and a router that goes by them."""

import json
import math
import random
from itertools import combinations

import numpy as np
import pytest

from chat_support import OMAN, completion, half_knowing, refusal, scored
from graphsvc import InputError, KnowledgeGraph, LlmError, UsageError
from graphsvc.answer.drafting import SAMPLES, Draft
from graphsvc.answer.readers.endpoint import EndpointReader
from graphsvc.answer.readers.local import LocalReader
from graphsvc.answer.readers.protocol import Reading, Task
from graphsvc.answer.uncertainty import eigenvalue_score, rouge_l, sar, uncertainty
from graphsvc_core.models.llm.chat import Token
from graphsvc_core.settings import load_settings
from service_support import Served
from support import ADA, BORIS, CAUSAL, SEQ2SEQ, both_stores, cli, invented_names, needs_torch, write_lines

KNOWN, UNKNOWN = "Muscat is the capital of which country?", "Thimphu is the capital of which country?"
SIGNALS = {"entropy_mean", "entropy_max", "sar", "eigenvalues", "rouge_l"}


def said(*pieces):
    """Each piece is a token's text and its chance."""
    tokens = [Token(text, math.log(chance), 1 - chance) for text, chance in pieces]
    return Reading("".join(token.text for token in tokens), tokens=tokens)


@pytest.fixture
def questions(llm, graph, tmp_path):
    """Nothing in their words tells which of them the model knows."""
    graph.add([ADA, BORIS, OMAN])
    texts = [f"{name} is the capital of which country?" for name in invented_names(40)]
    llm.calls, llm.script = [], half_knowing({KNOWN, *random.Random(0).sample(texts, 20)})
    return write_lines(tmp_path / "q.jsonl", [{"question": text, "answer": "Oman"} for text in texts])


def test_rouge_l_is_the_f1_of_the_longest_common_subsequence():
    def parts(words):
        return {part for size in range(len(words) + 1) for part in combinations(words, size)}

    chance = random.Random(0)
    for _ in range(100):
        first, second = (chance.choices(["x", "y", "z"], k=chance.randint(1, 6)) for _ in range(2))
        longest = max(map(len, parts(first) & parts(second)))
        assert rouge_l(" ".join(first), " ".join(second)) == pytest.approx(2 * longest / (len(first) + len(second)))
    assert rouge_l("The Grey Petrel.", "grey petrel") == 1


def test_the_eigenvalue_score_counts_meanings():
    meanings = np.array([0, 0, 0, 1, 1, 2])
    assert eigenvalue_score((meanings[:, None] == meanings).astype(float)) == pytest.approx(3)
    assert eigenvalue_score(np.array([[1, 0.5], [0.5, 1]])) == pytest.approx(1 + 1 / 3)


def test_sar_ignores_tokens_that_carry_nothing_and_falls_with_agreement():
    bare, padded = said(("Oslo", 0.5)).tokens, said(("the", 0.01), (" Oslo", 0.5), (".", 0.01)).tokens
    assert sar([bare, padded], np.eye(2)) == pytest.approx(math.log(2))
    assert sar([bare, padded], np.ones((2, 2))) == pytest.approx(-math.log(0.5 + 0.5 / 0.001))
    assert sar([(), ()], np.eye(2)) is None


def test_wordings_of_one_answer_agree_and_abstentions_do_not():
    draft = said(("John", 0.5), (" Kennedy", 0.9))
    alike = uncertainty("Who?", draft, [Reading("John Kennedy"), Reading("John F. Kennedy")])
    assert alike == pytest.approx(
        {"entropy_mean": 0.3, "entropy_max": 0.5, "sar": None, "eigenvalues": 1, "rouge_l": 0.8}
    )
    silent = uncertainty("Who?", draft, [Reading(None)] * 3)
    assert (silent["eigenvalues"], silent["rouge_l"]) == (pytest.approx(3), 0)


@needs_torch
@pytest.mark.xdist_group("readers")
@pytest.mark.parametrize("name", [SEQ2SEQ, CAUSAL])
def test_a_local_readers_scores_are_those_of_one_whole_pass(name):
    import torch

    reader, task = LocalReader(name, load_settings()), Task("What is the capital of France?", scored=True)
    generator, prompt, reading = reader.generator, reader.prompt(task), reader.answer(task)
    given, written = [*prompt.before, *prompt.after], list(generator.write(prompt, 32, 60).tokens)
    if generator.is_causal:
        logits = generator.model(torch.tensor([given + written])).logits[0, len(given) - 1 :]
    else:
        logits = generator.model(torch.tensor([given]), labels=torch.tensor([[*written, 0]])).logits[0]
    choices = torch.distributions.Categorical(logits=logits[: len(reading.tokens)].float())
    assert [token.entropy for token in reading.tokens] == pytest.approx(choices.entropy().tolist(), abs=0.15)
    assert [token.logprob for token in reading.tokens] == pytest.approx(choices.logits.amax(1).tolist(), abs=0.15)
    assert "".join(token.text for token in reading.tokens) == reading.answer
    draft = Draft(reader, task.question)
    assert {name for name, value in draft.uncertainty().items() if math.isfinite(value)} == SIGNALS
    assert (draft.reading(), draft.llm_calls) == (reading, 2)


def test_an_endpoints_entropy_counts_the_unlisted_as_one_and_leaves_out_its_thinking(llm):
    llm.script = lambda call: scored(("<think>Hm", 0.1), ("</think>", 0.9), ("Oman", 0.5))
    reader = EndpointReader(load_settings())
    assert reader.answer(Task(KNOWN, scored=True)).tokens == [("Oman", math.log(0.5), pytest.approx(math.log(2)))]
    assert not reader.answer(Task(KNOWN)).tokens
    assert [call.body.get("top_logprobs") for call in llm.calls] == [5, None]


@both_stores
@pytest.mark.slow
def test_only_the_direct_decision_goes_by_uncertainty_and_every_call_is_counted(llm, graph, questions):
    reports = graph.train_router(questions, uncertainty=True).decisions
    direct = reports["retrieval"]
    assert (direct.always, direct.never, direct.as_set.skipped, direct.as_set.router) == (100, 50, 50, 100)
    assert {name.removeprefix("uncertainty.") for name in direct.uncertainty} == SIGNALS
    assert (direct.groups["frequency"], reports["graph"].uncertainty) == (None, [])
    assert reports["graph"].groups["frequency"] is not None

    def calls_of(method, question, **options):
        llm.calls = []
        result = method(question, **options)
        assert result.llm_calls == len(llm.calls)
        return result.route == "direct", result.llm_calls

    assert calls_of(graph.ask, KNOWN, allow_direct=True) == (True, 1 + SAMPLES)
    assert calls_of(graph.route, KNOWN, allow_direct=True) == (True, 1 + SAMPLES)
    assert calls_of(graph.ask, UNKNOWN, allow_direct=True) == (False, 2 + SAMPLES)
    assert calls_of(graph.ask, KNOWN) == (False, 1)
    assert calls_of(graph.route, KNOWN) == (False, 0)
    assert calls_of(graph.ask, KNOWN, allow_direct=True, filter={"id": ADA["id"]}) == (False, 1)
    assert graph.route(KNOWN, allow_direct=True).features["uncertainty.rouge_l"] == 1

    private = f"Where does {ADA['title']} live?"
    llm.script = half_knowing({private})
    assert calls_of(graph.route, private, allow_direct=True) == (False, 0)
    assert calls_of(graph.ask, private, allow_direct=True) == (False, 1)
    for reply in (completion("unanswerable"), refusal(400, "The context is too long.")):
        llm.script = lambda call, reply=reply: completion("Oman [1]") if call.passages else reply
        assert calls_of(graph.ask, KNOWN, allow_direct=True) == (False, 2)


@pytest.mark.slow
@pytest.mark.parametrize("status", [200, 400, 403])
def test_without_log_probabilities_it_says_so_and_goes_by_the_samples(llm, graph, address, questions, status, caplog):
    knowing = llm.script

    def script(call):
        if call.body.get("logprobs") and status != 200:
            return refusal(status, "You may not request logprobs from this model.")
        return knowing(call._replace(body={**call.body, "logprobs": False}))

    llm.script = script
    report = graph.train_router(questions, uncertainty=True).decisions["retrieval"]
    assert report.uncertainty == ["uncertainty.eigenvalues", "uncertainty.rouge_l"]
    assert "no log-probabilities" in caplog.text
    assert [graph.route(text, allow_direct=True).route == "direct" for text in (KNOWN, UNKNOWN)] == [True, False]


@pytest.mark.slow
def test_outcomes_from_a_file_get_drafts_and_the_service_uses_the_router(address, llm, questions, tmp_path):
    texts = [json.loads(line)["question"] for line in questions.read_text().splitlines()]
    llm.script = half_knowing({KNOWN, *texts[::2]})
    rows = [
        {"question": text, "correct_with_retrieval": 1, "correct_without_retrieval": at % 2 == 0}
        for at, text in enumerate(texts)
    ]
    done = cli(
        "train", "router", "--outcomes", write_lines(tmp_path / "o.jsonl", rows), "--uncertainty", "--store", address
    )
    assert (done.returncode, "uncertainty" in done.stdout, len(llm.calls)) == (0, True, 40 * (1 + SAMPLES))
    with Served(address) as service:
        routed = service.http.post("/v1/route", json={"question": KNOWN, "allow_direct": True}).json()
        llm.script = lambda call: completion("unanswerable") if call.passages else refusal(400, "See /srv/secret.")
        [warning] = service.http.post("/v1/ask", json={"question": KNOWN, "allow_direct": True}).json()["warnings"]
    assert (warning["code"], "secret" in warning["message"]) == ("draft_failed", False)
    assert (routed["route"], routed["llm_calls"]) == ("direct", 1 + SAMPLES)
    with KnowledgeGraph(address, reader="quote") as quoting:
        assert "is no language model" in quoting.route(KNOWN, allow_direct=True).reason


def test_training_that_cannot_have_the_signals_is_refused(llm, graph, address, questions, tmp_path):
    rows = [{"question": KNOWN, "correct_with_graph": 1, "correct_with_flat": 0}]
    with pytest.raises(InputError, match="correct_without_retrieval"):
        graph.train_router(outcomes=write_lines(tmp_path / "o.jsonl", rows), uncertainty=True)
    with KnowledgeGraph(address, reader="quote") as quoting, pytest.raises(UsageError, match="needs a reader"):
        quoting.train_router(questions, uncertainty=True)
    llm.script = lambda call: completion("unanswerable")
    with pytest.raises(InputError, match="30 training questions"):
        graph.train_router(questions, uncertainty=True, limit=20)
    assert llm.calls == []
    with pytest.raises(InputError, match="answered 0 of the questions"):
        graph.train_router(questions, uncertainty=True)
    llm.script = lambda call: completion("Oman")
    with pytest.raises(InputError, match="never vary"):
        graph.train_router(questions, uncertainty=True)
    llm.script, llm.calls = lambda call: completion("", "length"), []
    with pytest.raises(LlmError, match=r"first 5 questions.*REPLY_TOKENS"):
        graph.train_router(questions, uncertainty=True)
    assert len(llm.calls) == 15


@pytest.mark.slow
def test_a_draft_that_is_faulty_is_never_taken_for_a_sure_one(llm, graph, questions, tmp_path):
    knowing, silent = llm.script, questions.read_text().splitlines()[:6]
    llm.script = lambda call: (
        completion("unanswerable") if any(call.message["question"] in line for line in silent) else knowing(call)
    )
    reports = graph.train_router(questions, uncertainty=True, out=tmp_path / "r.npz").decisions
    assert (reports["retrieval"].training_questions, reports["graph"].training_questions) == (34, 40)
    assert json.loads(np.load(tmp_path / "r.npz")["header"].tobytes())["version"] == 2
    graph._collection.keep("router", (tmp_path / "r.npz").read_bytes())

    def asked(script):
        llm.calls, llm.script = [], lambda call: completion("unanswerable") if call.passages else script(call)
        result = graph.ask(KNOWN, allow_direct=True)
        return result.route == "direct", [warning.code for warning in result.warnings], result.llm_calls

    def cut(call):
        status, headers, body = knowing(call)
        body["choices"][0]["finish_reason"] = "length"
        return status, headers, body

    assert asked(lambda call: completion("Oman")) == (False, [], 2 + SAMPLES)
    assert "the reader gave none" in graph.route(KNOWN, allow_direct=True).reason
    assert asked(cut) == (True, ["answer_cut"], 1 + SAMPLES)
    empty_samples = asked(lambda call: completion("") if call.body["temperature"] else knowing(call))
    assert empty_samples == (False, ["draft_failed"], len(llm.calls))
    assert asked(lambda call: knowing(call) if len(llm.calls) > 1 else refusal(503, "Busy with logprobs."))[0]
    llm.script = lambda call: refusal(401, "No.")
    with pytest.raises(LlmError, match="refused the key"):
        graph.route(KNOWN, allow_direct=True)
