"""The type of a name, from its own words, the words around it and the extractor's guess, in that order."""

from collections.abc import Container

from graphsvc_core.text.tokens import STOP_WORDS
from graphsvc_ingest.english import is_common
from graphsvc_ingest.resolution.names.acronyms import short_form
from graphsvc_ingest.resolution.names.forms import Form
from graphsvc_ingest.resolution.names.given_names import formal_names, is_given_name
from graphsvc_ingest.resolution.names.people import PersonalName, personal_name
from graphsvc_ingest.resolution.names.places import PLACE_ACRONYMS, PLACES
from graphsvc_ingest.resolution.names.words import HEADS, LEADING_PLACE_WORDS, LEGAL_FORMS, is_ordinary

_DIVISIONS = frozenset(
    {"appendix", "article", "chapter", "clause", "figure", "guidance", "part", "rule", "section", "table"}
)
_BEFORE_COMPLEMENT = frozenset({"of", "for", "on", "in"})


def type_of(form: Form, lower_case: Container[str]) -> str:
    """`lower_case` holds the words that the document also writes without a capital."""
    words, person = form.key.split(), personal_name(form.text)
    if form.stated:
        return form.stated
    if form.key in PLACES and not form.gender and form.signs["person"] <= form.signs["place"]:
        return "place"
    if person and _is_plainly_a_person(person, form):
        return "person"
    if not any(map(str.isalpha, form.key)):
        return "value" if form.tag != "work" else "work"
    if (words[0] in ("a", "an") and form.uses > 1) or words[0].removesuffix("s") in _DIVISIONS:
        return "concept"
    if headed := type_by_head(words):
        return "concept" if form.often("common", 0.25) else headed
    is_adjective = len(words) == 1 and form.tags["concept"] and not form.often("place", 0.3)
    if form.text.islower() or is_adjective or form.often("code", 0.5) or form.often("common", 0.2):
        return "concept"
    if all(word in STOP_WORDS or word in lower_case or is_ordinary(word) for word in words) and not short_form(
        form.text
    ):
        is_actor = form.often("owner", 0.1) or form.often("person", 0.1)
        is_sure = {"work": len(words) > 1, "event": True, "place": form.often("place", 0.2), "organization": is_actor}
        is_bare = len(words) == 1 and words[0] not in lower_case and not (form.signs["article"] or form.signs["common"])
        if not (form.gender or form.often("version", 0.1) or form.signs["organization"] or (is_bare and form.tag)):
            return form.tag if is_sure.get(form.tag) and not form.often("common", 0.05) else "concept"
    return _by_use(form, person, words)


def type_by_head(words: list[str]) -> str:
    """As "Bank" tells for both the Bank of England and the World Bank."""
    if len(words) > 1 and words[-1] in LEGAL_FORMS:
        return "organization"
    lettered = [word for word in words if word.isalpha()]
    end = next((at for at, word in enumerate(lettered) if at and word in _BEFORE_COMPLEMENT), len(lettered))
    if not end or len(words) == 1:
        return ""
    head = HEADS.get(lettered[end - 1], "")
    return head if head not in ("", "person", "work") else "place" * (lettered[0] in LEADING_PLACE_WORDS)


def _is_plainly_a_person(name: PersonalName, form: Form) -> bool:
    if name.is_plainly_titled:
        return True
    if HEADS.get(name.parts[-1], "person") != "person" and form.tag != "person":
        return False
    if name.honorific:
        return not all(map(is_ordinary, name.parts)) or form.tag == "person"
    if form.often("article", 0.5):
        return False
    if not name.is_full:
        return is_given_name(name.parts[0]) and not (form.tag == "place" and form.often("place", 0.3))
    is_named = is_given_name(name.parts[0]) or (len(name.parts[0]) == 1 and "." in form.text)
    return is_named and (form.tag in ("", "person") or not any(map(is_ordinary, name.parts[1:])))


def _by_use(form: Form, person: PersonalName | None, words: list[str]) -> str:
    has_article = form.often("article", 0.4)
    if letters := short_form(form.text):
        is_actor = form.tag == "organization" and (form.often("acts", 0.1) or form.often("owner", 0.1))
        is_actor &= not form.often("common", 0.05) and form.uses > 1
        return "place" if letters in PLACE_ACRONYMS else "organization" if is_actor else "other"
    if form.often("version", 0.1):
        return "product"
    is_worded = person and person.is_full and (is_ordinary(person.parts[0]) or all(map(is_common, person.parts)))
    if person and not has_article and not is_worded:
        is_spoken_of = form.signs["person"] > form.signs["place"] and form.often("person", 0.05)
        if form.gender or (
            is_spoken_of and (form.tag != "organization" or form.tags["person"] or _has_nickname(person))
        ):
            return "person"
        if form.tag == "person" and (person.is_full or _has_nickname(person)):
            return "person"
    if form.often("organization", 0.2):
        return "organization"
    is_lettered = all(word.isalpha() for word in words)
    if (
        len(words) == 1
        and form.often("place", 0.3)
        and (form.tag == "place" or form.often("place", 0.9) or form.signs["place"] > 1)
    ):
        return "place" if form.text.istitle() and is_lettered else "other"
    # A pipeline that was trained on news takes most terms for organizations.
    is_term = form.tag in ("organization", "place") and ((len(words) > 1 and is_ordinary(words[-1])) or not is_lettered)
    is_known = len(words) > 1 or (is_common(words[0]) and form.text.istitle())
    if len(words) > 1 and is_ordinary(words[-1]) and form.uses > 2 and (is_term or not form.tag):
        return "concept"
    return form.tag if form.tag not in ("", "person") and is_known and not is_term else "other"


def _has_nickname(name: PersonalName) -> bool:
    return bool(formal_names(name.parts[0])) and not is_ordinary(name.parts[0])
