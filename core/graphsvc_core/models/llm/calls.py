"""The configured language model as a job uses it: cached, counted, held to a budget, and asked in parallel."""

import itertools
import queue
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

from graphsvc_core.errors import BudgetSpentError, GraphsvcError, LlmError, ModelError, ReplyError, UsageError
from graphsvc_core.models.llm.chat import ChatModel, Reply, Request, approximate_input, cut_off
from graphsvc_core.models.llm.reply_cache import ReplyCache, ReplyScope
from graphsvc_core.settings import Settings
from graphsvc_core.text.keys import digest

_RESERVE = 1.3  # times the approximate input: what a call in flight may turn out to cost
_CUT_IN_A_ROW = 8

_T = TypeVar("_T")


class Llm:
    """Nothing is loaded or contacted until a request misses the cache."""

    def __init__(self, settings: Settings, replies: ReplyScope, budget: int | None = None) -> None:
        self.settings = settings
        self._cache = ReplyCache(replies)
        self.budget = budget
        self._reserved = 0
        self._longest_reply: int | None = None  # in tokens; `None` until one has come
        self._queueing: list[int] = []
        self._numbers = itertools.count()
        self._task = threading.local()
        self._counts = Counter[str]()
        self._stopped: GraphsvcError | None = None
        self._model: ChatModel | None = None
        self._loading = threading.Lock()
        self._changed = threading.Condition()
        self._tasks: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = queue.SimpleQueue()
        self._workers = 0
        self._cut_off = deque[str](maxlen=_CUT_IN_A_ROW)
        self._closed = False

    @property
    def signature(self) -> str:
        """What a reply depends on, besides its request. The endpoint's address is left out: servers move."""
        effort = f"/{self.settings.llm_reasoning_effort}" if self.settings.llm_reasoning_effort else ""
        return f"{self.settings.llm_model}/{self.settings.llm_reply_tokens}{effort}"

    @property
    def has_stopped(self) -> bool:
        return self._stopped is not None

    @property
    def usage(self) -> dict[str, float]:
        with self._changed:
            counts = Counter(self._counts)
        if not counts:
            return {}
        usage = {name: counts[name] for name in ("llm_calls", "cached_calls", "input_tokens", "output_tokens")} | counts
        cost = self.cost(counts["input_tokens"], counts["output_tokens"])
        return {**usage} if cost is None else {**usage, "cost": cost}

    def cost(self, input_tokens: float, output_tokens: float) -> float | None:
        prices = self.settings.llm_input_price, self.settings.llm_output_price
        if prices == (None, None):
            return None
        return round((input_tokens * (prices[0] or 0) + output_tokens * (prices[1] or 0)) / 1e6, 6)

    def count(self, **amounts: int) -> None:
        with self._changed:
            self._counts.update(amounts)

    def require(self, purpose: str) -> None:
        if not self.settings.llm_model:
            raise UsageError(
                f"{purpose} needs an LLM. Set GRAPHSVC_LLM_MODEL and, unless it is a local model, GRAPHSVC_LLM_URL."
            )

    def cached(self, request: Request, parse: Callable[[str], _T]) -> _T | None:
        text = self._cache.get(self._key(request))
        with suppress(ReplyError):
            return None if text is None else parse(text)
        return None

    def ask(self, request: Request, parse: Callable[[str], _T]) -> _T:
        """The parsed reply. Only one that is whole, and that `parse` accepts, is cached."""
        if (known := self.cached(request, parse)) is not None:
            self._cache.note_use(self._key(request))
            self.count(cached_calls=1)
            return known
        approximate = approximate_input(request)
        with self._within_budget(round(_RESERVE * approximate)):
            reply = self._loaded().complete(request)
            self._count_reply(reply)
            self._require_some_whole(reply)
        if reply.failure:
            raise ReplyError(reply.failure)
        parsed = parse(reply.text)
        self._cache.put(self._key(request), self.settings.llm_model or "", approximate, reply)
        return parsed

    def submit(self, task: Callable[[], _T]) -> Future[_T]:
        """Tasks start in order, so one may wait for those submitted before it."""
        future: Future[_T] = Future()
        self._tasks.put((task, future))
        if self._workers < self.settings.llm_concurrency:
            self._workers += 1
            # Daemon threads, unlike an executor's, let Ctrl-C end the process under a server that never answers.
            threading.Thread(target=self._work, name="graphsvc-llm", daemon=True).start()
        return future

    def expected_input(self, request: Request) -> float:
        """Tokens, without a call: by a local model's own tokenizer, else approximated and corrected by past replies."""
        if self._tokenizer:
            from graphsvc_core.models.llm.local import prompt_tokens

            return len(prompt_tokens(self._tokenizer, request))
        return approximate_input(request) * self._input_ratio

    def close(self) -> None:
        self._closed = True
        self._stop(LlmError("The job has stopped."))
        for _ in range(self._workers):
            self._tasks.put(None)
        self._cache.close()

    def _count_reply(self, reply: Reply) -> None:
        with self._changed:
            self._counts.update(llm_calls=1, input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
            self._longest_reply = max(self._longest_reply or 0, reply.output_tokens)

    def _require_some_whole(self, reply: Reply) -> None:
        """A model that has answered before, and has begun these answers, may only be stuck on these passages."""
        with self._changed:
            if reply.failure == cut_off(self.settings):
                self._cut_off.append(reply.text)
            else:
                self._cut_off.clear()
            texts = list(self._cut_off)
        if len(texts) < _CUT_IN_A_ROW:
            return
        begun = any(text.rpartition("</think>")[2].lstrip().startswith(("{", "`")) for text in texts)
        if not (begun and self._cache.knows(self.settings.llm_model or "")):
            raise LlmError(
                f"Every reply is cut off at {self.settings.llm_reply_tokens:,} tokens, as when a reasoning model uses "
                "them up. Raise GRAPHSVC_LLM_REPLY_TOKENS, or set GRAPHSVC_LLM_REASONING_EFFORT=low."
            )

    def _work(self) -> None:
        while job := self._tasks.get():
            task, future = job
            self._task.number = next(self._numbers)
            try:
                if self._closed:
                    raise LlmError("The job has stopped.")
                future.set_result(task())
            except Exception as error:
                future.set_exception(error)

    @contextmanager
    def _within_budget(self, input_tokens: int) -> Iterator[None]:
        """Sets aside the most that a call can cost. After a permanent failure, lets no call through."""
        with self._changed:
            self._wait_for_budget(input_tokens)
            if self._stopped:
                raise self._stopped
            most = self._most_spent(input_tokens)
            self._reserved += most
        try:
            yield
        except (LlmError, ModelError) as error:
            raise self._stop(error) from None
        finally:
            with self._changed:
                self._reserved -= most
                self._changed.notify_all()

    def _most_spent(self, input_tokens: int) -> int:
        """What one call may cost. Some vendors let a model reason beyond the limit on its reply."""
        return input_tokens + max(self.settings.llm_reply_tokens, self._longest_reply or 0)

    def _wait_for_budget(self, input_tokens: int) -> None:
        """Earlier tasks go first, so that the last of a budget finishes documents instead of starting more.

        The first call is made alone, because only its reply shows how much this model spends.
        """
        number = getattr(self._task, "number", 0)
        self._queueing.append(number)
        while not self._stopped and self.budget is not None:
            spent = self._counts["input_tokens"] + self._counts["output_tokens"]
            most = self._most_spent(input_tokens)
            awaits_first_reply = self._reserved and self._longest_reply is None
            has_turn = number == min(self._queueing) and not awaits_first_reply
            if has_turn and spent + self._reserved + most <= self.budget:
                break
            if has_turn and not self._reserved:
                self._stop(
                    BudgetSpentError(
                        f"The budget of {self.budget:,} tokens is spent ({spent:,} used; the next call may need "
                        f"{most:,}). Finished work is kept: run again to go on."
                    )
                )
            else:
                self._changed.wait()
        self._queueing.remove(number)
        self._changed.notify_all()

    def _stop(self, error: GraphsvcError) -> GraphsvcError:
        """The first cause, which every later call reports too."""
        with self._changed:
            first = self._stopped is None
            self._stopped = self._stopped or error
            self._changed.notify_all()
        if first and self._model:
            self._model.close()
        return self._stopped

    def _loaded(self) -> ChatModel:
        with self._loading:
            if self._stopped:
                raise self._stopped
            if self._model is None and self.settings.llm_url:
                from graphsvc_core.models.llm.endpoint import Endpoint

                self._model = Endpoint(self.settings)
            elif self._model is None:
                from graphsvc_core.models.llm.local import LocalModel

                self._model = LocalModel(self.settings)
            return self._model

    def _key(self, request: Request) -> str:
        return digest(self.signature, request.messages, request.schema)

    @cached_property
    def _input_ratio(self) -> float:
        return self._cache.input_ratio(self.settings.llm_model or "")

    @cached_property
    def _tokenizer(self) -> Any:
        from graphsvc_core.models.llm.local import load_tokenizer

        local = self.settings.llm_model and not self.settings.llm_url
        return load_tokenizer(self.settings) if local else None
