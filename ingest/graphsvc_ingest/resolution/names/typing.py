"""The type of a name in one document: by its layout and form, else by the tagger's verdicts on all its mentions."""

from collections.abc import Container, Sequence

from graphsvc_core.text.tokens import STOP_WORDS
from graphsvc_ingest.english import is_common
from graphsvc_ingest.resolution.names.acronyms import short_form
from graphsvc_ingest.resolution.names.companies import split_legal_form
from graphsvc_ingest.resolution.names.forms import Form
from graphsvc_ingest.resolution.names.given_names import is_given_name
from graphsvc_ingest.resolution.names.people import personal_name
from graphsvc_ingest.resolution.names.words import HEADS, LEADING_PLACE_WORDS, LEGAL_FORMS, is_ordinary

_BEFORE_COMPLEMENT = frozenset({"of", "for", "on", "in"})


def find_types(forms: Sequence[Form], lower_case: Container[str]) -> dict[str, str]:
    """Return the type of each form, by key. `lower_case` has the words that the document also writes so."""
    return {form.key: _by_form(form) or _by_tagger(form) or _by_words(form, lower_case) for form in forms}


def type_by_head(words: list[str]) -> str:
    """Return the type that a name's main noun gives, as "Bank" does for the Bank of England and the World Bank."""
    if len(words) > 1 and words[-1] in LEGAL_FORMS:
        return "organization"
    lettered = [word for word in words if word.isalpha()]
    end = next((at for at, word in enumerate(lettered) if at and word in _BEFORE_COMPLEMENT), len(lettered))
    if not end or len(words) == 1:
        return ""
    head = HEADS.get(lettered[end - 1], "")
    if head not in ("", "person", "work") and lettered[end - 1] != "capital":
        return head
    return "place" if lettered[0] in LEADING_PLACE_WORDS else ""


def _by_form(form: Form) -> str:
    if form.stated:
        return form.stated
    person = personal_name(form.text)
    if person and person.is_plainly_titled:
        return "person"
    is_given = person and person.is_full and is_given_name(person.parts[0])
    if person and is_given and not any(map(is_common, person.parts[1:])) and not form.often("article", 0.5):
        return "person"
    if form.text.islower() and not form.tag:
        return "concept"
    if form.often("common", 0.25) and form.tag != "product":  # "an Approved Vendor", "each Approved Vendor"
        return "concept"
    return "organization" if split_legal_form(form.key)[1] else ""


def _by_tagger(form: Form) -> str:
    tag = form.tag
    if tag == "person" and not _could_be_a_person(form):
        return "other"
    headed = type_by_head(form.key.split())
    if (tag == "concept" and headed) or (tag not in ("work", "person") and headed == "document"):
        return headed
    return tag


def _by_words(form: Form, lower_case: Container[str]) -> str:
    """For a name that the tagger was unsure of, or did not read."""
    words = form.key.split()
    if headed := type_by_head(words):
        return headed
    person = personal_name(form.text)
    if person and _could_be_a_person(form) and (person.honorific or form.gender or is_given_name(person.parts[0])):
        return "person"
    is_plain = all(word in STOP_WORDS or word in lower_case or is_ordinary(word) for word in words)
    return "concept" if is_plain and not short_form(form.text) else "other"


def _could_be_a_person(form: Form) -> bool:
    """Not with an article, nor if built as a product's name is: no given name, and then everyday words."""
    name = personal_name(form.text)
    if form.often("article", 0.5) and not (name and name.honorific):
        return False
    if not name or not name.is_full or name.honorific or form.gender or len(name.parts[0]) == 1:
        return True
    return is_given_name(name.parts[0]) or not all(map(is_ordinary, name.parts[1:]))
