"""What an indexing job would ask of the LLM, worked out with no call and no write."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.models.llm.chat import Request
from graphsvc_core.progress import Progress
from graphsvc_core.records import Failure
from graphsvc_core.schema import dump_schema, load_schema
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.collection import new_settings
from graphsvc_ingest.extractors import content_key, extractor_signature, load_local_extractor
from graphsvc_ingest.extractors.llm.extractor import LlmExtractor
from graphsvc_ingest.extractors.llm.summaries import plan_summaries
from graphsvc_ingest.pipeline import cut, in_strides, read
from graphsvc_ingest.plan.survey import Survey
from graphsvc_ingest.run.contexts import contexts_of


@dataclass
class Forecast:
    extractor: str
    documents: int = 0
    unchanged: int = 0
    passages: int = 0
    llm_calls: int = 0
    cached_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    failed: list[Failure] = field(default_factory=list)


def estimate_job(store: Store, survey: Survey, llm: Llm, progress: Progress) -> Forecast:
    head = store.head()
    wanted = survey.job.settings
    settings = head.settings if head else new_settings(wanted)
    if (schema := survey.job.extras.schema) is not None:
        settings = replace(settings, schema=dump_schema(schema))
    forecast = Forecast(settings.extractor)
    seen = set[str]()
    signature = extractor_signature(settings, llm)
    extractor = cache(
        lambda: LlmExtractor(llm, load_local_extractor(settings, wanted.models), load_schema(settings.schema))
    )

    def calls() -> Iterator[tuple[Request, float] | None]:
        """Yield each request with the tokens of its expected reply, or `None` for one whose reply is cached."""
        for group in in_strides(cut(read(survey, survey.wanted), settings.passage_words)):
            passages = {
                content_key(signature, *passage): passage
                for task in group
                if not (task.imported or task.kept)
                for context, (start, end) in zip(
                    contexts_of(settings, task.document, task.spans), task.spans, strict=True
                )
                for passage in [(context, task.document.text[start:end])]
            }
            new = passages.keys() - seen - (store.model_work(passages).keys() if head else set())
            seen.update(new)
            forecast.documents += len(group)
            forecast.passages += len(new)
            for key in new if settings.extractor == "llm" else ():
                yield from extractor().plan(*passages[key])[0]
            for task in group:
                yield from plan_summaries(llm, task.document.heading, task.document.text) if task.summarise else ()
                progress.advance(len(task.spans), task.size)

    progress.begin("Estimating", "passages", survey.size)
    for call in calls():
        if call is None:
            forecast.cached_calls += 1
        else:
            request, reply_tokens = call
            forecast.llm_calls += 1
            forecast.input_tokens += round(llm.expected_input(request))
            forecast.output_tokens += round(min(reply_tokens, wanted.llm_reply_tokens))
    forecast.cost = llm.cost(forecast.input_tokens, forecast.output_tokens)
    forecast.unchanged = survey.outcome.unchanged
    forecast.failed = survey.outcome.failed
    return forecast
