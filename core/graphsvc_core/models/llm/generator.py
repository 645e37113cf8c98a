"""A causal or encoder-decoder model that writes short texts in this process."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from graphsvc_core.errors import LlmError, LlmTimeoutError
from graphsvc_core.models.llm.chat import Token
from graphsvc_core.models.llm.layers import with_vectors
from graphsvc_core.models.pretrained import best_device, best_precision, cache_argument, defuser, loading

UNWRITABLE = "\ufffd"  # stands for characters that the model has no token for

_SLOT = "\ue000"  # stands for the message while a chat template is filled in
_UNSTATED_WINDOW = 512  # for a model that names none; T5's


@dataclass(frozen=True, slots=True)
class Prompt:
    """Token ids, with `vectors` in place of the embeddings of as many tokens between the two parts."""

    before: Sequence[int]
    after: Sequence[int] = ()
    vectors: Any = None
    first_bias: Mapping[int, float] = field(default_factory=dict)  # added to the logits of the first token written


class Written(NamedTuple):
    """`times`: how many of the samples came out as this. It is not `whole` if the limit ended it."""

    text: str
    times: int = 1
    whole: bool = False
    tokens: tuple[int, ...] = ()
    scores: tuple[Token, ...] = ()  # of those, and of the end token


class Generator:
    """Safe to share: callers take turns. A text ends at the model's end token or at its first line break."""

    def __init__(self, name: str, folder: Path) -> None:
        with loading(name, "--reader takes a causal or encoder-decoder model.") as transformers:
            config = transformers.AutoConfig.from_pretrained(folder)
            self.is_causal = not config.is_encoder_decoder
            if getattr(config, "dense_act_fn", "") == "gelu_new":
                config.dense_act_fn = "gelu_pytorch_tanh"  # the same function in one pass, which saves a fifth
            kind = transformers.AutoModelForCausalLM if self.is_causal else transformers.AutoModelForSeq2SeqLM
            device = best_device()
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            self.model = kind.from_pretrained(folder, config=config, dtype=best_precision(device)).to(device).eval()
            self.model.requires_grad_(False)
            self._defused = defuser(self.tokenizer)
            self.head, self.tail = self._frame()
        self.answer_lead = "" if self.tokenizer.chat_template else " "  # what an answer begins with, after `tail`
        stated = getattr(config.get_text_config(), "max_position_embeddings", None)
        self.window: int = stated or _UNSTATED_WINDOW
        self.has_fixed_window = stated is not None
        ends = self.model.generation_config.eos_token_id
        self._ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._silent = set(self.tokenizer.all_special_ids) - {self.tokenizer.unk_token_id}
        self.lock = threading.Lock()

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer(self._defused(text), add_special_tokens=False)["input_ids"])

    def embed(self, ids: Sequence[int]) -> Any:
        import torch

        return self.model.get_input_embeddings()(torch.tensor(ids, dtype=torch.long, device=self.model.device))

    def write(
        self, prompt: Prompt, limit: int, seconds: float, on_text: Callable[[str], None] | None = None
    ) -> Written:
        """The likeliest token at each step. `on_text` gets the whole text so far."""
        return self._run(prompt, limit, seconds, 1, lambda logits, _: [(int(logits.argmax()), 1)], on_text)[0]

    def sample(self, prompt: Prompt, limit: int, seconds: float, count: int, seed: int) -> list[Written]:
        """Independent samples at temperature 1. Those that begin alike share their work, so 30 cost about as 5 do."""
        import torch

        random = torch.Generator().manual_seed(seed)

        def draw(logits: Any, times: int) -> list[tuple[int, int]]:
            return sorted(Counter(torch.multinomial(logits.softmax(0), times, True, generator=random).tolist()).items())

        return self._run(prompt, limit, seconds, count, draw, None)

    def _run(
        self,
        prompt: Prompt,
        limit: int,
        seconds: float,
        count: int,
        choose: Callable[[Any, int], list[tuple[int, int]]],
        on_text: Callable[[str], None] | None,
    ) -> list[Written]:
        import torch

        with self.lock, torch.inference_mode():
            deadline = time.monotonic() + seconds
            decoding = _Decoding(self, prompt)
            going = [Written("", count)]
            ended = []
            for _ in range(limit):
                if time.monotonic() > deadline:
                    raise LlmTimeoutError(f"The local reader took over {seconds:g} s. Raise GRAPHSVC_LLM_TIMEOUT.")
                grown = [
                    (row, self._grown(going[row], token, times, logits))
                    for row, logits in enumerate(decoding.logits())
                    for token, times in choose(logits, going[row].times)
                ]
                if on_text:
                    on_text(grown[0][1].text)
                ended += [written for _, written in grown if written.whole]
                going = [written for _, written in grown if not written.whole]
                if not going:
                    break
                decoding.advance([row for row, w in grown if not w.whole], [w.tokens[-1] for w in going])
        return ended + going

    def _grown(self, written: Written, token: int, times: int, logits: Any) -> Written:
        logs = logits.log_softmax(0)
        score = Token("", float(logs[token]), float(-(logs.exp() * logs).nansum()))
        if token in self._ends:
            return written._replace(times=times, whole=True, scores=(*written.scores, score))
        tokens = (*written.tokens, token)
        text = self.tokenizer.decode([token for token in tokens if token not in self._silent])
        line, broken, _ = text.replace(self.tokenizer.unk_token or UNWRITABLE, UNWRITABLE).lstrip().partition("\n")
        score = score._replace(text=line.rstrip()[len(written.text) :])
        return Written(line.rstrip(), times, bool(broken), tokens, (*written.scores, score))

    def _frame(self) -> tuple[list[int], list[int]]:
        """The tokens that go before and after a message."""
        tokenizer = self.tokenizer
        if self.is_causal and tokenizer.chat_template:
            text = tokenizer.apply_chat_template(
                [{"role": "user", "content": _SLOT}], add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
            head, tail = (tokenizer(part, add_special_tokens=False)["input_ids"] for part in text.split(_SLOT))
            return head, tail
        marked = tokenizer("a")["input_ids"]
        bare = self.encode("a")
        start = marked.index(bare[0])
        return marked[:start], self.encode("\nAnswer:") if self.is_causal else marked[start + len(bare) :]


class _Decoding:
    """The model's state for some continuations of one prompt, which are its rows."""

    def __init__(self, generator: Generator, prompt: Prompt) -> None:
        self._generator = generator
        self._model = generator.model
        self._prompt = prompt
        self._cache: Any = None
        self._encoded: Any = None
        self._last: list[int] = []
        self._rows = [0]
        self._width = 0  # the rows that the cache holds

    def advance(self, rows: list[int], tokens: list[int]) -> None:
        """Each new row continues one of the old by a token."""
        self._rows = rows
        self._last = tokens

    def logits(self) -> Any:
        import torch

        model = self._model
        name = cache_argument(self._model)
        try:
            if self._cache is not None and self._rows != list(range(self._width)):
                self._cache.reorder_cache(torch.tensor(self._rows, device=model.device))
            with ExitStack() as this_pass:
                output = model(**self._inputs(this_pass), use_cache=True, **{name: self._cache})
        except RuntimeError as error:  # torch's error for a lack of memory too
            cause = str(error).partition("\n")[0][:200]
            raise LlmError(f"The local reader failed ({cause}). If memory ran out, name a smaller one.") from error
        self._cache, self._width = output.get(name, output.get("past_key_values")), len(self._rows)
        logits = output.logits[:, -1].float().cpu()
        for token, bias in () if self._last else self._prompt.first_bias.items():
            logits[:, token] += bias
        return logits

    def _inputs(self, this_pass: ExitStack) -> dict[str, Any]:
        import torch

        model = self._model
        prompt = self._prompt
        embed = self._generator.embed
        if self._generator.is_causal and self._last:
            return {"input_ids": torch.tensor(self._last, device=model.device)[:, None]}
        if self._generator.is_causal:
            before = embed(prompt.before)
            after = embed(prompt.after)
            vectors = after[:0] if prompt.vectors is None else prompt.vectors
            inputs = this_pass.enter_context(with_vectors(model, before, vectors, after))
            return {"inputs_embeds": inputs, "logits_to_keep": 1}
        if self._encoded is None:
            ids = torch.tensor([[*prompt.before, *prompt.after]], device=model.device)
            self._encoded = model.get_encoder()(input_ids=ids).last_hidden_state
        last = self._last or [model.generation_config.decoder_start_token_id]
        return {
            "encoder_outputs": (self._encoded.expand(len(last), -1, -1),),
            "decoder_input_ids": torch.tensor(last, device=model.device)[:, None],
        }
