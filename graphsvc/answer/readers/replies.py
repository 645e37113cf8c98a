"""Making sense of what a reader wrote: abstentions, refusals, steps of reasoning and citation marks."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from graphsvc.answer.readers.protocol import NO_ANSWER, Source
from graphsvc_core.models.llm.chat import Token
from graphsvc_core.text.sentences import sentence_starts
from graphsvc_core.text.tokens import words

ENOUGH = "enough"  # what a reader writes in place of a step, once it can answer

_ABSTENTION = re.compile(
    rf"""\W*+(?: (?:the\ (?:(?:question|answer)\ is|word)\ )?\W?{NO_ANSWER}\b
              | (?:n/a|null|no\ answer|not\ found|not\ enough\ information)?\W*$
              | (?: i\ (?:do\ not|don['’]t)\ (?:know(?:\W*$|\ the\ answer)|have\ enough)
                  | there\ is\ (?:no|not\ enough)\ (?:information|mention)
                  | (?:the\ )?(?:\w+\ )?(?:passages?|context|text)\ do(?:es)?(?:\ not|n['’]t)
                    \ (?:say|contain|mention|provide|answer|state)
                )(?!.*\b(?:but|however)\b) )""",
    re.I | re.X | re.S,
)
_ABSTENTION_OPENINGS = (
    *(NO_ANSWER, f"the word {NO_ANSWER}", "n/a", "null", "no answer", "not found", "not enough information"),
    *("i don't know the answer", "i do not know the answer", "there is no information", "the passages do not contain"),
)
_REFUSAL = re.compile(
    r"\W*(?:(?:i['’]m |i am )?sorry,? (?:but )?)?i(?: can(?:not|['’]t)| won['’]t|(?: am|['’]m) (?:unable|not able) to)"
    r" (?:help|assist|comply|answer|provide|do that)\b",
    re.I,
)
_CONCLUSION = re.compile(rf"\W*{ENOUGH}\W*$|.*\b(?:answer is\b|answer ?:)", re.I | re.S)
_CITED = r"(?:passages? )?\d{1,6}"
_ONE_MARK = rf"[\[【]\^?{_CITED}(?: ?[,;–-] ?{_CITED})*[\]】]"
_MARK = re.compile(rf"(?P<word>\w{{0,40}})(?P<gap> ?)(?P<mark>{_ONE_MARK})", re.I)
_TAKEN = "\0"  # stands for a mark that was read, until it is known whether its sentence needs it
_RUN = rf"{_TAKEN}(?:[ ,;]{{0,3}}(?:and |& )?{_TAKEN})*"
# Marks with what only introduces them, as in "(see [1], [2])" or a last line "Sources: [1]"; or marks alone.
_ASIDE = re.compile(
    rf" ?\((?:(?:see|sources?|passages?|cf\.):? ?){{0,2}}{_RUN}\)"
    rf"|\s{{0,4}}\b(?:sources?|citations?): ?{_RUN}\.?(?=\s*$)"
    rf"|(?P<bare> ?{_RUN})",
    re.I,
)
_BEFORE_A_NOUN = re.compile(
    r"\b(?:in|to|from|by|of|per|see|with|both|while|whereas|but|as|that|(?:passage|source|document)s?)$", re.I
)
_NUMBERS = re.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
# What may yet become a mark, or go with one.
_OPEN_MARK = re.compile(r"\([^()]{0,40}$|(?:(?<=[\]】])[ ,;]*(?:an?d?\b ?)?)?(?:[\[【][^\[\]】]{0,40})?$")
_LONGEST_RANGE = 50


def is_abstention(text: str) -> bool:
    """An answer of symbols alone, such as "%" or "√", is an answer."""
    return bool(_ABSTENTION.match(text)) and (any(map(str.isalnum, text)) or not text.strip(" \n.\"'"))


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.match(text))


def unless_abstaining(text: str) -> str:
    """An unfinished answer; nothing while it may still turn out to be an abstention."""
    opening = text.lower().strip(" \n\"'*")
    return "" if any(known.startswith(opening) for known in _ABSTENTION_OPENINGS) or is_abstention(text) else text


def without_reasoning(text: str) -> str:
    """Some servers leave a model's thinking in its reply, with both tags or with only the closing one."""
    answer = text.rpartition("</think>")[2].strip()
    return "" if "<think>" in answer or "<think>".startswith(answer) else answer


def after_reasoning(tokens: Sequence[Token]) -> list[Token]:
    """The tokens of what `without_reasoning` keeps."""
    thought, tag, _ = "".join(token.text for token in tokens).rpartition("</think>")
    starts = accumulate((len(token.text) for token in tokens), initial=0)
    return [token for token, start in zip(tokens, starts, strict=False) if start >= len(thought + tag)]


def next_step(text: str, notes: Sequence[str]) -> str | None:
    """The first sentence that is no repetition of a note; `None` if it concludes instead."""
    said = [words(note) for note in notes]
    for start, end in pairwise([0, *sentence_starts(text), len(text)]):
        if (sentence := text[start:end].strip()) and words(sentence) not in said:
            return None if _CONCLUSION.match(sentence) or is_abstention(sentence) else sentence
    return None


def split_citations(text: str, sources: Sequence[Source]) -> tuple[str, list[int]]:
    """`text` without its marks, and their numbers. A mark stays where it is part of a sentence: "according to [2]".

    `argv[1]` is no mark if a passage has it, and `[10, 20]` is none if neither number is a passage's.
    """
    marks: list[str] = []
    cited: list[int] = []
    shown = {source.number for source in sources}

    def remove(mark: re.Match[str]) -> str:
        ranges = (range(int(first), int(last or first) + 1) for first, last in _NUMBERS.findall(mark["mark"]))
        numbers = [number for own in ranges for number in own[:_LONGEST_RANGE]]
        quoted = mark["word"] and not mark["gap"] and any(mark[0] in source.text for source in sources)
        if quoted or (len(numbers) != 1 and shown.isdisjoint(numbers)):
            return mark[0]
        cited.extend(numbers)
        marks.append(mark["mark"])
        return mark["word"] + mark["gap"] + _TAKEN

    def settle(run: re.Match[str]) -> str:
        own = [marks.pop(0) for _ in range(run[0].count(_TAKEN))]
        before = run.string[max(run.start() - 40, 0) : run.start()]
        after = run.string[run.end() :][:2]
        is_subject = before.rstrip()[-1:] in ".!?," and after[:1] == " " and after[1:].islower()
        is_needed = run["bare"] and (_BEFORE_A_NOUN.search(before) or is_subject)
        return re.sub(_TAKEN, lambda _: own.pop(0), run[0]) if is_needed else ""

    answer = _ASIDE.sub(settle, _MARK.sub(remove, text.replace(_TAKEN, "")))
    return answer.strip().rstrip(", "), list(dict.fromkeys(cited))


def without_open_mark(text: str) -> str:
    return _OPEN_MARK.sub("", text, count=1)


def answer_so_far(text: str, sources: Sequence[Source]) -> str:
    """What can be shown of a reply that is still being written."""
    return unless_abstaining(split_citations(without_open_mark(without_reasoning(text)), sources)[0])
