"""A company's name with its legal form and without."""

from graphsvc_ingest.resolution.names.words import LEGAL_FORMS, TRADE_WORDS, is_ordinary


def split_legal_form(key: str) -> tuple[str, str]:
    """ "acme limited" gives "acme" and "ltd". The second is empty for a name that has none."""
    words = key.split()
    forms = []
    while len(words) > 1 and words[-1] in LEGAL_FORMS:
        forms.append(LEGAL_FORMS[words.pop()])
    return " ".join(words).removesuffix(" &"), " ".join(forms)


def trading_names(key: str) -> list[str]:
    """What a company with a legal form is called for short."""
    stem, form = split_legal_form(key)
    names = [stem] * bool(form)
    words = stem.split()
    while form and len(words) > 1 and words[-1] in TRADE_WORDS:
        words.pop()
        names += [" ".join(words)] * (len(words) > 1 or not is_ordinary(words[0]))
    return names
