"""The type of a name, from its own words, the words around it and the extractor's guess, in that order."""

from collections.abc import Container, Sequence

import regex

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
_FEWEST_TERMS = 8
_TERM_SHARE = 0.25
_IDENTIFIER = regex.compile(r"\p{Lu}\p{Ll}+(?:\p{Lu}\p{Ll}+)+")
_BEFORE_COMPLEMENT = frozenset({"of", "for", "on", "in"})


def find_types(forms: Sequence[Form], lower_case: Container[str]) -> dict[str, str]:
    """By key. `lower_case` holds the words that the document also writes without a capital."""
    plain = {form.key for form in forms if all(_is_word(word, lower_case) for word in form.key.split())}
    terms = sum(form.signs["inner"] > 0 and (form.key in plain or form.often("code", 0.5)) for form in forms)
    # A rulebook or a manual gives its terms capitals, and a pipeline that was trained on news takes them for names.
    has_terms = terms >= max(_FEWEST_TERMS, _TERM_SHARE * len(forms))
    types = {}
    for form in forms:
        is_plain = form.key in plain and not short_form(form.text)
        tag = "" if has_terms else form.tag
        found = _by_words(form, is_term=is_plain and has_terms) or (is_plain and _of_plain_words(form, tag, lower_case))
        types[form.key] = found or _by_use(form) or _by_guess(form, tag, has_terms=has_terms)
        if types[form.key] == "person" and not form.stated and _is_name_and_words(form):
            types[form.key] = "other"
    return types


def _is_name_and_words(form: Form) -> bool:
    """Whether it is built as a maker's name and its product's are, with no given name and then everyday words."""
    name = personal_name(form.text)
    if not name or not name.is_full or name.honorific or form.gender or len(name.parts[0]) == 1:
        return False
    return not is_given_name(name.parts[0]) and not form.signs["person"] and all(map(is_ordinary, name.parts[1:]))


def _by_words(form: Form, *, is_term: bool) -> str:
    words = form.key.split()
    person = personal_name(form.text)
    if form.stated:
        return form.stated
    if form.key in PLACES and not form.gender and form.signs["person"] <= form.signs["place"]:
        return "place"
    if person and _is_plainly_a_person(person, form):
        return "person"
    if not any(map(str.isalpha, form.key)):
        return "work" if form.tag == "work" else "value"
    if (words[0] in ("a", "an") and form.uses > 1) or words[0].removesuffix("s") in _DIVISIONS:
        return "concept"
    if headed := type_by_head(words):
        is_a_kind = form.often("common", 0.25) or (is_term and form.signs["common"])
        return "concept" if is_a_kind else headed
    is_adjective = len(words) == 1 and form.tags["concept"] and not form.often("place", 0.3)
    is_common_noun = form.text.islower() or form.often("code", 0.3) or form.often("common", 0.2)
    return "concept" if is_adjective or is_common_noun else ""


def _of_plain_words(form: Form, tag: str, lower_case: Container[str]) -> str:
    """Everyday words make a concept, unless they are used as a name is: Apple, or Blue Velvet."""
    is_bare = " " not in form.key and form.key not in lower_case and not (form.signs["article"] or form.signs["common"])
    if form.gender or form.often("version", 0.3) or form.signs["organization"] or (is_bare and tag):
        return ""
    is_actor = form.often("owner", 0.1) or form.often("person", 0.1)
    is_sure = {"work": " " in form.key, "event": True, "place": form.often("place", 0.2), "organization": is_actor}
    return tag if is_sure.get(tag) and not form.often("common", 0.05) else "concept"


def type_by_head(words: list[str]) -> str:
    """As "Bank" tells for both the Bank of England and the World Bank."""
    if len(words) > 1 and words[-1] in LEGAL_FORMS:
        return "organization"
    lettered = [word for word in words if word.isalpha()]
    end = next((at for at, word in enumerate(lettered) if at and word in _BEFORE_COMPLEMENT), len(lettered))
    if not end or len(words) == 1:
        return ""
    head = HEADS.get(lettered[end - 1], "")
    return (
        head
        if head not in ("", "person", "work") and lettered[end - 1] != "capital"
        else "place" * (lettered[0] in LEADING_PLACE_WORDS)
    )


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


def _by_use(form: Form) -> str:
    if letters := short_form(form.text):
        acts = form.signs["acts"] + form.signs["owner"] >= max(0.05 * form.uses, 2) and not form.often("common", 0.05)
        return (
            "place" if letters in PLACE_ACRONYMS else "organization" if acts and form.tags["organization"] else "other"
        )
    if form.often("version", 0.1):
        return "product"
    person = personal_name(form.text)
    if person and _could_be_a_person(person, form):
        is_spoken_of = form.signs["person"] > form.signs["place"] and form.often("person", 0.05)
        is_company = form.tag == "organization" and not form.tags["person"] and not _has_nickname(person)
        if form.gender or (is_spoken_of and not is_company):
            return "person"
    if form.often("organization", 0.2):
        return "organization"
    is_where = form.often("place", 0.3) and (form.tag == "place" or form.often("place", 0.9) or form.signs["place"] > 1)
    return "place" * (is_where and form.key.isalpha() and form.text.istitle())


def _by_guess(form: Form, tag: str, *, has_terms: bool) -> str:
    words = form.key.split()
    person = personal_name(form.text)
    if form.tag == "person":
        is_likely = person and _could_be_a_person(person, form) and (person.is_full or _has_nickname(person))
        return "person" if is_likely else "other"
    if any(" ".join(words[:length]) in PLACES for length in (1, 2)) and form.tag in ("organization", "place"):
        return form.tag
    is_coined = not all(word.isalpha() for word in words) or (len(words) > 1 and is_ordinary(words[-1]))
    if has_terms and (is_coined or is_common(words[-1]) or _IDENTIFIER.fullmatch(form.text)):
        return "concept"
    is_known = len(words) > 1 or (is_common(words[0]) and form.text.istitle())
    return tag if tag and is_known and not (is_coined and tag in ("organization", "place")) else "other"


def _could_be_a_person(name: PersonalName, form: Form) -> bool:
    is_worded = name.is_full and (is_ordinary(name.parts[0]) or all(map(is_common, name.parts)))
    return not is_worded and not form.often("article", 0.4)


def _is_word(word: str, lower_case: Container[str]) -> bool:
    return word in STOP_WORDS or word in lower_case or is_ordinary(word)


def _has_nickname(name: PersonalName) -> bool:
    return bool(formal_names(name.parts[0])) and not is_ordinary(name.parts[0])
