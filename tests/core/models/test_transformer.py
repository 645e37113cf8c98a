"""The runtime of the small models, beside `transformers`."""

import logging

import numpy as np
import pytest

from graphsvc_core.models import judge
from graphsvc_core.models.hub import model_folder
from graphsvc_core.models.transformer.model import TRANSFORMER_FILES, load_transformer
from support import needs_torch

QUESTION = "When does the ferry leave?"
PASSAGES = ["The boat departs at nine each morning.", "Bees swarm in May.", "Zoë's café <b> 北京 " * 200, " "]


@needs_torch
def test_the_judge_gives_the_logits_of_transformers():
    import transformers

    folder = model_folder(judge.JUDGE, None, TRANSFORMER_FILES)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    options = {"truncation": True, "max_length": 256, "return_tensors": "pt", "return_token_type_ids": True}
    expected = [model(**tokenizer(QUESTION, passage, **options)).logits.item() for passage in PASSAGES]
    # Logits span about 20. Eight bits move one by up to a half.
    assert judge.Judge(None).logits(QUESTION, PASSAGES) == pytest.approx(expected, abs=0.8)


def test_the_first_token_alone_has_the_state_that_it_has_among_all():
    whole, first = (load_transformer(judge.JUDGE, None, 64, first_token_only=only) for only in (False, True))
    encoding = whole.tokenizer.encode(QUESTION, PASSAGES[0])
    assert whole.states(encoding).shape == (len(encoding.ids), 384)
    assert first.states(encoding) == pytest.approx(whole.states(encoding)[:1], abs=0.1)


def test_a_score_does_not_depend_on_the_other_passages():
    own = judge.load_judge(None)
    assert np.array_equal(own.logits(QUESTION, PASSAGES), [own.logits(QUESTION, [text])[0] for text in PASSAGES])


def test_a_judge_that_cannot_be_had_is_missed_once(tmp_path, caplog):
    with caplog.at_level(logging.WARNING, "graphsvc"):
        assert [judge.load_judge(tmp_path), judge.load_judge(tmp_path)] == [None, None]
    [warning] = caplog.messages
    assert "models fetch" in warning
