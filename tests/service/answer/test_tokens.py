"""Virtual tokens, on a tiny model with random weights and a real tokenizer."""

import json
import random
from dataclasses import replace

import pytest

from graphsvc import CalibrationError, Client, KnowledgeGraph, Progress, UsageError
from graphsvc.answer.readers.choice import local_reader, trainable_reader
from graphsvc.answer.readers.local import LocalReader
from graphsvc.answer.readers.protocol import Source, Task
from graphsvc.answer.readers.virtual_tokens import VirtualTokens, read_tokens
from graphsvc.answer.sets.promise import Promise
from graphsvc.conformal.calibration import AnswerCalibration, Calibration
from graphsvc.evaluation.questions import load_dataset
from graphsvc.training.tokens.examples import Example, Lesson, draw_example
from graphsvc.training.tokens.export import export_model
from graphsvc_core.settings import load_settings
from service_support import Served
from support import CAUSAL, EXAMPLES, PETREL, SEQ2SEQ, Heard, cli, needs_torch

pytestmark = [needs_torch, pytest.mark.xdist_group("readers")]

both_depths = pytest.mark.parametrize("deep", [False, True], ids=["plain", "deep"])

COUNT = 6
TASK = Task("Where did she live?", [Source(1, "Ada", "She lived in Kelmouth."), Source(2, "", "Boris bred fish.")])


def tiny_model(folder, seed):
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(CAUSAL)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), tie_word_embeddings=True, initializer_range=0.3, **sizes
    )
    torch.manual_seed(seed)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def base(local_extra, tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("tiny"), 0)


@pytest.fixture(scope="module")
def frozen(base):
    return trainable_reader(load_settings(reader=base), COUNT)


@pytest.fixture(scope="module")
def lessons(example_store):
    with KnowledgeGraph(example_store) as graph:
        queries = load_dataset(EXAMPLES / "questions.jsonl", "").queries
        return [Lesson(query, graph.search(query.text, 3, mode="graph").results) for query in queries]


@pytest.fixture(scope="module")
def tokens(base, example_store, tmp_path_factory):
    out = tmp_path_factory.mktemp("tokens") / "t.safetensors"
    with KnowledgeGraph(example_store) as graph:
        trained = graph.train_tokens(EXAMPLES / "questions.jsonl", reader=base, out=out, steps=12, token_count=COUNT)
    assert list(trained.validation) == [0, 12]
    assert list(out.parent.iterdir()) == [out]
    return out


def train(frozen, lessons, out, progress=None, seed=0, deep=False):
    from graphsvc.training.tokens.fitting import Recipe, fit_tokens

    return fit_tokens(frozen, lessons, Recipe(COUNT, 8, 0.3, seed, deep), out, progress or Progress())


@both_depths
def test_training_lowers_the_loss_and_leaves_the_model_and_its_plain_output_as_they_were(
    base, frozen, lessons, tmp_path, deep
):
    import torch

    plain, model = local_reader(load_settings(reader=base)), frozen.generator.model
    weights, before = {name: own.clone() for name, own in model.state_dict().items()}, plain.answer(TASK)
    assert plain.generator.model is model
    report = train(frozen, [lessons[0]._replace(hits=lessons[0].hits[:1])] * 5, tmp_path / "t", deep=deep)
    assert report.validation[8] < report.validation[0]
    assert all(torch.equal(weights[name], own) for name, own in model.state_dict().items())
    assert all(parameter.grad is None for parameter in model.parameters())
    assert plain.answer(TASK) == before
    taught = local_reader(load_settings(tokens=tmp_path / "t"))
    assert taught.answer(TASK) != before
    assert taught.answer(Task(TASK.question)) == plain.answer(Task(TASK.question))  # no passages, no tokens
    assert plain.answer(TASK) == before
    assert read_tokens(tmp_path / "t")[2]["version"] == ("2" if deep else "1")


def test_a_deep_token_adds_its_rows_to_its_own_state_alone_in_training_and_in_use(base, frozen, lessons):
    import torch

    from graphsvc.training.tokens.fitting import example_loss

    generator, model = frozen.generator, frozen.generator.model.model
    vectors = torch.randn(COUNT, 3, 32, generator=torch.Generator().manual_seed(0), requires_grad=True)
    reader = LocalReader(base, load_settings(), VirtualTokens(vectors.detach().numpy(), base, "").first(2))
    prompt = reader.prompt(TASK)
    written = generator.write(prompt, 3, 60)

    ids, start = [*prompt.before, 0, 0, *prompt.after, *written.tokens[:-1]], len(prompt.before)
    state, added = generator.embed(ids)[None], torch.zeros(3, len(ids), 32)
    state[0, start : start + 2], added[:, start : start + 2] = 0, vectors[:2].detach().transpose(0, 1)
    places = model.rotary_emb(state, torch.arange(len(ids))[None])
    for layer, rows in zip(model.layers, added, strict=True):
        state = layer(state + rows.to(state), position_embeddings=places)
    logs = generator.model.lm_head(model.norm(state))[0, -3:].float().log_softmax(1)[range(3), written.tokens]

    assert [token.logprob for token in written.scores] == pytest.approx(logs.tolist(), abs=0.1)
    loss = example_loss(generator, Example(prompt, list(written.tokens), 2), vectors)
    assert loss.item() == pytest.approx(-logs.mean().item(), abs=0.1)
    loss.backward()
    assert (vectors.grad.abs().sum(dim=2) > 0).tolist() == [[True] * 3] * 2 + [[False] * 3] * (COUNT - 2)


def test_deep_tokens_are_trained_by_a_flag_and_are_not_exported(base, example_store, tmp_path):
    out = tmp_path / "deep.safetensors"
    with KnowledgeGraph(example_store) as graph:
        graph.train_tokens(EXAMPLES / "questions.jsonl", reader=base, out=out, steps=2, token_count=COUNT, deep=True)
    vectors = read_tokens(out)[0].vectors
    assert (vectors.shape, vectors[0].any(axis=1).all()) == ((COUNT, 3, 32), True)
    with pytest.raises(UsageError, match="no vocabulary can hold them"):
        export_model(local_reader(load_settings(tokens=out)), tmp_path / "m")


def test_a_file_of_format_1_is_read(base, frozen, tmp_path):
    import numpy as np
    from safetensors.numpy import save_file

    vectors = np.arange(64, dtype=np.float32).reshape(2, 32)
    notes = {"format": "graphsvc virtual tokens", "version": "1", "base_model": base, "base_digest": frozen.digest}
    save_file({"vectors": vectors}, tmp_path / "t", notes)
    reader = local_reader(load_settings(tokens=tmp_path / "t"))
    assert (reader.prompt(TASK).vectors == vectors).all()
    assert reader.answer(TASK) != local_reader(load_settings(reader=base)).answer(TASK)


def test_only_the_first_k_get_a_gradient_and_only_answer_and_end_token_a_loss(frozen, lessons):
    import torch

    from graphsvc.training.tokens.fitting import example_loss

    generator, vectors = frozen.generator, torch.randn(COUNT, 32, requires_grad=True)
    lesson = lessons[0]._replace(hits=lessons[0].hits[1:2])
    example = replace(draw_example(frozen, lesson, COUNT, random.Random(0)), count=2)
    assert generator.tokenizer.decode(example.target) == "Skerrow<|im_end|>"
    passes = []
    with generator.model.register_forward_hook(lambda model, given, output: passes.append(output.logits.requires_grad)):
        loss = example_loss(generator, example, vectors)
    loss.backward()
    assert passes == [False, True]
    assert (vectors.grad.abs().sum(dim=1) > 0).tolist() == [True, True, False, False, False, False]

    before, after = generator.embed(example.prompt.before), generator.embed([*example.prompt.after, *example.target])
    inputs = torch.cat([before, vectors[:2].to(before), after])
    labels = torch.tensor([[-100] * (len(inputs) - len(example.target)) + example.target])
    assert loss.item() == pytest.approx(
        generator.model(inputs_embeds=inputs[None], labels=labels).loss.item(), abs=0.03
    )


def test_examples_vary_in_tokens_and_passages_and_abstain_without_evidence(frozen, lessons):
    examples = [draw_example(frozen, lessons[0], COUNT, random.Random(at)) for at in range(60)]
    decode = frozen.generator.tokenizer.decode
    assert {example.count for example in examples} == set(range(1, COUNT + 1))
    assert len({len(example.prompt.before) for example in examples}) >= 3
    assert {("Skerrow" in decode(e.prompt.before), decode(e.target[:-1])) for e in examples} == {
        (True, "Skerrow"),
        (False, "unanswerable"),
    }


@both_depths
def test_a_stopped_run_resumes_to_the_same_bits(frozen, lessons, tmp_path, monkeypatch, deep):
    class Stopping(Progress):
        steps = 0

        def advance(self, count, work):
            self.steps += 1
            if self.steps == 5:
                raise KeyboardInterrupt

    monkeypatch.setattr("graphsvc.training.tokens.fitting.CHECKPOINT_STEPS", 3)
    with pytest.raises(KeyboardInterrupt):
        train(frozen, lessons, tmp_path / "a", Stopping(), deep=deep)
    for other in ({"seed": 1, "deep": deep}, {"deep": not deep}):
        with pytest.raises(UsageError, match="other questions, passages or options"):
            train(frozen, lessons, tmp_path / "a", **other)
    assert train(frozen, lessons, tmp_path / "a", deep=deep).resumed_at == 3
    train(frozen, lessons, tmp_path / "b", deep=deep)
    train(frozen, lessons, tmp_path / "c", seed=1, deep=deep)
    a, b, c = (read_tokens(tmp_path / name)[0].vectors.tobytes() for name in "abc")
    assert a == b != c


def test_the_export_answers_alike_and_never_writes_a_virtual_token(tokens, frozen, tmp_path):
    import torch
    import transformers

    assert cli("models", "export", "--tokens", tokens, "--to", tmp_path / "m").returncode == 0
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "m")
    model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "m", dtype=frozen.generator.model.dtype)
    layout = json.loads((tmp_path / "m" / "virtual_tokens.json").read_text())
    passages = "".join(layout["passage"].format(title=s.title and f"{s.title}: ", text=s.text) for s in TASK.sources)
    for count in (1, COUNT):
        text = layout["message"].format(
            passages=passages, tokens="".join(layout["tokens"][:count]), question=TASK.question
        )
        ids = tokenizer.apply_chat_template(
            [{"role": "user", "content": text}], add_generation_prompt=True, return_tensors="pt"
        )
        reader = local_reader(load_settings(tokens=tokens, token_count=count))
        own = reader.generator.write(reader.prompt(TASK), 5, 60).tokens
        assert tuple(model.generate(**ids, max_new_tokens=5, do_sample=False)[0, -5:].tolist()) == own

    virtual = tokenizer.convert_tokens_to_ids(layout["tokens"])
    # The state that a shared head would have turned into each virtual token.
    assert not set(model.lm_head(model.get_input_embeddings().weight[virtual]).argmax(dim=1).tolist()) & set(virtual)
    step = model.generate(
        **ids, max_new_tokens=1, do_sample=True, top_k=0, output_scores=True, return_dict_in_generate=True
    )
    assert torch.isinf(step.scores[0][0, virtual]).all()


def test_tokens_are_a_setting_of_the_service_and_part_of_a_fingerprint(tokens, example_store, tmp_path):
    def written(**options):
        """No passage supports what so tiny a model writes, so it is only streamed."""
        with KnowledgeGraph(example_store, tokens=tokens, **options) as graph:
            graph.ask(PETREL, listener=(heard := Heard()))
        return "".join(heard.pieces)

    assert written() != (answer := written(token_count=2))
    with Served(example_store, tokens=tokens, token_count=2) as service, Client(service.url, service.key) as client:
        client.ask(PETREL, listener=(heard := Heard()))
    assert "".join(heard.pieces) == answer
    two, three = (local_reader(load_settings(tokens=tokens, token_count=count)) for count in (2, 3))
    calibration = Calibration({}, "", [], [], AnswerCalibration("", two.signature, 2, None, "even", 0, {}, [], [], []))
    with pytest.raises(CalibrationError, match="other virtual tokens"):
        Promise(calibration, 0.5, three, (tmp_path, None))


def test_tokens_that_cannot_work_are_refused_with_the_reason(tokens, base, example_store, tmp_path, request):
    (tmp_path / "cut").write_bytes(tokens.read_bytes()[:-9])
    for options, reason in (
        ({"tokens": tokens, "reader": tiny_model(tmp_path / "other", 1)}, "whose weights differ"),
        ({"tokens": tokens, "token_count": COUNT + 1}, f"holds {COUNT} tokens"),
        ({"token_count": 1}, "needs tokens"),
        ({"tokens": tmp_path / "cut"}, "damaged"),
        ({"tokens": f"{base}/model.safetensors"}, "not what `graphsvc train tokens` writes"),
        ({"tokens": tmp_path / "absent"}, "cannot be read"),
    ):
        with KnowledgeGraph(example_store, **options) as graph, pytest.raises(UsageError, match=reason):
            graph.ask(PETREL)
    with pytest.raises(UsageError, match="encoder-decoder"):
        trainable_reader(load_settings(reader=SEQ2SEQ), COUNT)
    request.getfixturevalue("llm")
    done = cli("ask", PETREL, "--tokens", tokens, "--store", example_store)
    assert (done.returncode, "takes only text" in done.stderr) == (2, True)
