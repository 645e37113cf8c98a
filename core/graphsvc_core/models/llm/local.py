"""A chat model run in this process by transformers, in batches, with its output held to the schema."""

import json
import queue
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import numpy as np

from graphsvc_core.errors import LlmError, ModelError
from graphsvc_core.models.hub import model_folder
from graphsvc_core.models.llm.chat import Reply, Request, cut_off
from graphsvc_core.models.pretrained import best_device, cache_argument, defuser, loading
from graphsvc_core.settings import Settings

_GATHER_SECONDS = 0.05  # how long a batch waits for more requests
_FIX = "Check GRAPHSVC_LLM_MODEL; if it is a hosted model, set GRAPHSVC_LLM_URL."


def load_tokenizer(settings: Settings) -> Any:
    name = settings.llm_model or ""
    with loading(name, _FIX) as transformers:
        tokenizer = transformers.AutoTokenizer.from_pretrained(_source(settings))
    if not tokenizer.chat_template:
        raise ModelError(f"The local model {name} has no chat template. Name an instruction-tuned model.")
    return tokenizer


def prompt_tokens(tokenizer: Any, request: Request) -> list[int]:
    defused = defuser(tokenizer)
    messages = [{"role": role, "content": defused(content)} for role, content in request.messages]
    text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    return list(tokenizer(text, add_special_tokens=False)["input_ids"])


class LocalModel:
    """Implements `ChatModel`. Requests that wait at the same time are generated together, on a GPU if there is one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        with loading(settings.llm_model or "", _FIX) as transformers:
            import llguidance.hf
            import torch

            self._tokenizer = load_tokenizer(settings)
            device = best_device()
            model: Any = transformers.AutoModelForCausalLM.from_pretrained(
                _source(settings), dtype=torch.float32 if device == "cpu" else "auto"
            )
            self._model = model.to(device).eval()
            self._vocabulary = llguidance.hf.from_tokenizer(
                self._tokenizer, self._model.get_output_embeddings().out_features
            )
        self._waiting: queue.SimpleQueue[tuple[Request, Future[Reply]] | None] = queue.SimpleQueue()
        self._closed = False
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._serve, name="graphsvc-generator", daemon=True)
        self._thread.start()

    def complete(self, request: Request) -> Reply:
        future: Future[Reply] = Future()
        with self._lock:
            if self._closed:
                raise LlmError("The job has stopped.")
            self._waiting.put((request, future))
        return future.result()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._waiting.put(None)
        self._thread.join()  # it stops at its next token; torch aborts the process if Python exits under it

    def _serve(self) -> None:
        ending = False
        while not ending:
            batch = [self._waiting.get()]
            with suppress(queue.Empty):
                while len(batch) < self._settings.llm_concurrency:
                    batch.append(self._waiting.get(timeout=_GATHER_SECONDS))
            jobs = [job for job in batch if job]
            ending = None in batch
            try:
                for (_, future), reply in zip(jobs, self._generate([request for request, _ in jobs]), strict=True):
                    future.set_result(reply)
            except Exception as error:
                cause = str(error).partition("\n")[0][:200]
                for _, future in jobs:
                    future.set_exception(
                        LlmError(f"The local model failed ({cause}). If memory ran out, lower --concurrency.")
                    )

    def _generate(self, requests: list[Request]) -> list[Reply]:
        prompts = [prompt_tokens(self._tokenizer, request) for request in requests]
        room = getattr(self._model.config, "max_position_embeddings", 1 << 30) - self._settings.llm_reply_tokens
        fitting = [at for at, prompt in enumerate(prompts) if len(prompt) <= room]
        replies = [Reply("", 0, 0, "the prompt is longer than the model's window")] * len(requests)
        outputs = (
            self._decode([prompts[at] for at in fitting], [requests[at].schema or {} for at in fitting])
            if fitting
            else []
        )
        for at, (tokens, whole) in zip(fitting, outputs, strict=True):
            text = self._tokenizer.decode(tokens, skip_special_tokens=True)
            replies[at] = Reply(text, len(prompts[at]), len(tokens), None if whole else cut_off(self._settings))
        return replies

    def _decode(self, prompts: list[list[int]], schemas: list[dict[str, Any]]) -> list[tuple[list[int], bool]]:
        """Greedy decoding among the tokens that each schema allows: the tokens, and whether the JSON was completed."""
        import llguidance
        import torch
        from transformers import DynamicCache

        spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammars = [llguidance.LLMatcher.grammar_from_json_schema(json.dumps(s), overrides=spacing) for s in schemas]  # type: ignore[arg-type]
        matchers = [llguidance.LLMatcher(self._vocabulary, grammar, log_level=0) for grammar in grammars]
        outputs: list[list[int]] = [[] for _ in prompts]
        width = max(map(len, prompts))
        device = self._model.device
        ids = torch.tensor([[0] * (width - len(prompt)) + prompt for prompt in prompts], device=device)
        mask = torch.tensor([[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts], device=device)
        rows = list(range(len(prompts)))
        cache: Any = DynamicCache(config=self._model.config)
        with torch.inference_mode():
            for _ in range(self._settings.llm_reply_tokens):
                if self._closed:
                    raise LlmError("the job has stopped")
                positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
                step = self._model(
                    ids,
                    attention_mask=mask,
                    position_ids=positions,
                    use_cache=True,
                    logits_to_keep=1,
                    **{cache_argument(self._model): cache},
                )
                for row, logits in zip(rows, step.logits[:, -1].float().cpu().numpy(), strict=True):
                    allowed = np.frombuffer(matchers[row].compute_logit_bias(), np.uint8)[: len(logits)] > 0
                    outputs[row].append(int(np.where(allowed, logits, -np.inf).argmax()))
                    matchers[row].consume_token(outputs[row][-1])
                # A finished row leaves the batch, so that a long reply does not cost the whole batch's time.
                going = [at for at, row in enumerate(rows) if not matchers[row].is_stopped()]
                if not going:
                    break
                if len(going) < len(rows):
                    cache.reorder_cache(torch.tensor(going, device=device))
                rows = [rows[at] for at in going]
                ids = torch.tensor([[outputs[row][-1]] for row in rows], device=device)
                mask = torch.cat([mask[going], torch.ones_like(ids)], dim=1)
        return [(tokens, matcher.is_accepting()) for tokens, matcher in zip(outputs, matchers, strict=True)]


def _source(settings: Settings) -> str:
    """Given a name, transformers would ask the hub about it at every start."""
    return str(model_folder(settings.llm_model or "", settings.models))
