"""Which passages an LLM reads, when its budget does not cover them all."""

from collections.abc import Iterable

from graphsvc_core.models.llm.calls import Llm
from graphsvc_ingest.extractors.llm.extractor import LlmExtractor


def unafforded(extractor: LlmExtractor, llm: Llm, passages: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """Return the contexts and texts that are left to the parser.

    Those with the most unjoined names for their cost go first. The best is always tried, so that each run gets further.
    """
    costed = []
    for passage in dict.fromkeys(passages):
        calls, worth = extractor.plan(*passage)
        if cost := sum(llm.expected_input(call.request) + call.reply_tokens for call in calls if call):
            costed.append((worth / cost, cost, passage))
    # The last call starts only if its longest reply fits, and a margin for an input that was underestimated.
    margin = max((cost for _, cost, _ in costed), default=0)
    left: float = (llm.budget or 0) - llm.settings.llm_reply_tokens - margin
    rest = set()
    for at, (_, cost, passage) in enumerate(sorted(costed, key=lambda own: -own[0])):
        if at and cost > left:
            rest.add(passage)
        else:
            left -= cost
    return rest
