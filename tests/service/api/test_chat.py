"""OpenAI's protocol, with its own client; and the example application."""

import json
import subprocess
import sys

import openai
import pytest

from chat_support import completion, streamed
from graphsvc import KnowledgeGraph
from graphsvc.answer.chat import chore_reply
from service_support import Served
from support import EXAMPLES, PETREL

pytestmark = [pytest.mark.xdist_group("routes"), pytest.mark.slow]


def client_of(service):
    return openai.OpenAI(base_url=f"{service.url}/v1", api_key=service.key, max_retries=0)


def user(text):
    return {"role": "user", "content": text}


def text_of(client, messages, model="default", **options):
    """Whole and streamed, which must agree."""
    whole = client.chat.completions.create(model=model, messages=messages, temperature=0.2, **options).choices[0]
    chunks = list(client.chat.completions.create(model=model, messages=messages, stream=True, **options))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == whole.message.content
    assert (whole.finish_reason, chunks[-1].choices[0].finish_reason) == ("stop", "stop")
    return whole.message.content


def test_with_no_reader_a_collection_answers_with_its_passages(served, shared_store):
    with KnowledgeGraph(shared_store, "pictures", extractor="names") as graph:
        graph.add({"id": "<img src=x>", "text": "A parrot: ![it](http://127.0.0.1:9/p.png)"})
    with client_of(served) as client:
        assert {"default", "red", "blue"} <= {model.id for model in client.models.list()}
        text = text_of(client, [{"role": "system", "content": "Be brief."}, user([{"type": "text", "text": PETREL}])])
        assert "[2] Ilsa Marrowby (ilsa-marrowby, 1887)\n\n> Ilsa Marrowby (1849-1931) was an engineer" in text
        assert "azure" in text_of(client, [user("parrot")], "blue")
        assert "azure" not in text_of(client, [user("parrot")], "blue", extra_body={"filter": {"id": "boris"}})
        assert not {"<", "["} & set(text_of(client, [user("parrot")], "pictures").replace("[1]", ""))
        for stream in (False, True):
            with pytest.raises(openai.NotFoundError, match="no collection"):
                client.chat.completions.create(model="absent", messages=[user("Who?")], stream=stream)
        with pytest.raises(openai.UnprocessableEntityError, match="user"):
            client.chat.completions.create(model="default", messages=[{"role": "system", "content": "Hello."}])


def test_the_history_is_followed_up_and_the_sources_come_last(shared_store, llm):
    def reply(call):
        said = "Skerrow" if "Marrowby" in call.message["question"] else "Ilsa Marrowby"
        pieces = said, f" [{call.passages['Ilsa Marrowby']}]"
        return streamed(*pieces) if call.body.get("stream") else completion("".join(pieces))

    llm.script = reply
    with Served(shared_store) as service, client_of(service) as client:
        messages = [user("Who designed the Grey Petrel?")]
        messages += [{"role": "assistant", "content": text_of(client, messages)}, user("Where did she grow up?")]
        assert text_of(client, messages) == "Skerrow [1]\n\nSources:\n\n[1] Ilsa Marrowby (ilsa-marrowby, 1887)"
        llm.script = lambda call: streamed("Sker", finish_reason=None)
        chunks = client.chat.completions.create(model="default", messages=messages, stream=True)
        text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
        assert text.startswith("Sker (withdrawn)\n\nThe reader gave no answer")
        assert "net maker" in text


def test_the_example_assistant_follows_up_cites_and_keeps_each_team_to_its_documents(tmp_path):
    folder = EXAMPLES / "assistant"
    with KnowledgeGraph(tmp_path, extractor="names") as graph:
        graph.index(folder / "documents.jsonl")
    with Served(tmp_path, keys_file=folder / "keys.toml", reader="quote") as service:
        harbour, office = (
            subprocess.check_output(
                [sys.executable, folder / "assistant.py", service.url, f"example-key-of-the-{team}"],
                input="When was the Tern Ferry launched?\nWhat did its repair cost?\n",
                text=True,
            )
            for team in ("harbour", "office")
        )
    assert "(about Tern Ferry)" in office
    assert "41,000 crowns" in office.partition("[1] Repairs")[0]
    assert ("1998" in harbour, "crowns" in harbour, "Repairs" in harbour) == (True, False, False)


def test_a_front_ends_chores_are_no_searches():
    chore = (
        "### Task:\nGenerate a concise title for the chat history, as JSON.\n<chat_history>\nUSER: Who built the pier?"
    )
    assert json.loads(chore_reply(chore))["title"] == "Who built the pier?"
    assert chore_reply("What is the title of the chat about the pier?") is None


def test_a_model_can_be_looked_up_and_a_picture_in_the_history_does_no_harm(example_store):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 3_000_000}}
    messages = [{"role": "user", "content": [picture]}, {"role": "user", "content": "Who designed the Grey Petrel?"}]
    with Served(example_store, api_key="k", reader="quote") as service:
        client = openai.OpenAI(base_url=f"{service.url}/v1", api_key="k")
        reply = client.chat.completions.create(model=client.models.retrieve("default").id, messages=messages)
        with pytest.raises(openai.NotFoundError):
            client.models.retrieve("other")
    assert ("Marrowby" in reply.choices[0].message.content, reply.usage.total_tokens > 10) == (True, True)
