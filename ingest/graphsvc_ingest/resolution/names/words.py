"""English words that tell what a name names."""

from functools import lru_cache

from graphsvc_ingest.english import is_common, is_known
from graphsvc_ingest.resolution.names.given_names import is_given_name

# ruff: noqa: SIM905

# By the last word of a name, the one before its "of", or the noun in "X is a ...".
_HEADS = {
    "organization": """academy administration agency airline airlines airways alliance army assembly
        association authority band bank board bureau cabinet centre center church club coalition college
        commission committee company congress consortium corporation corps council court department directorate
        division federation firm force forces foundation government group guard holdings hospital industries
        institute institution labs laboratories laboratory league manufacturer ministry museum navy newspaper
        office orchestra organisation organization parliament partners partnership party police publisher
        regiment regulator school senate society studios subcommittee subsidiary team technologies tribunal
        union university""",
    "place": """abbey airport avenue bay beach borough boulevard bridge canal canyon cape capital castle cathedral city
        coast cottage country county creek desert district emirates farm forest gardens gulf hall harbor harbour highway
        hotel island islands kingdom lake lane lodge manor mount mountain mountains municipality ocean palace park
        peninsula port prefecture province region republic river road sea settlement square stadium states station
        street suburb territory theatre town township valley village""",
    "event": """battle campaign ceremony championship championships conference crisis cup election expo festival games
        olympics revolution siege summit tournament war""",
    "document": """act addendum agenda agreement amendment annex appendix bill certificate charter code
        constitution contract convention directive form guidance guide guidelines handbook letter manual memo
        memorandum minutes notes policy procedure proposal prospectus regulation regulations report rulebook
        rules schedule specification statement statute treaty""",
    "work": "album book comedy documentary drama episode film magazine movie musical novel opera poem series song",
    "product": """aircraft app car card device drug engine game library loan platform program
        programme ship software tool""",
    "person": """actor actress architect artist athlete author businessman chemist composer cricketer daughter director
        engineer father footballer historian journalist king lawyer mother musician novelist painter physicist player
        poet politician producer professor queen scientist singer son songwriter wife writer""",
}
HEADS = {word: type for type, words in _HEADS.items() for word in words.split()}
LEADING_PLACE_WORDS = frozenset("cape fort gulf isle lake mount port river".split())

# A company's legal form, by its usual abbreviation.
LEGAL_FORMS = {
    **{form: form for form in "ab ag bv co corp gmbh inc kg llc llp lp ltd nv oy plc pte pty sa sarl spa srl".split()},
    **{"limited": "ltd", "incorporated": "inc", "corporation": "corp", "company": "co"},
}
# "Globex Holdings Ltd" is also just Globex.
TRADE_WORDS = frozenset(
    """consulting enterprises group holdings industries international logistics manufacturing partners services software
    solutions systems technologies technology trading""".split()
)

# With a capital and nothing else, each means the one of this document: its Supplier, its Committee.
ROLES = frozenset(
    """agency agent agreement applicant assembly association authority bank board borrower buyer chair chairman
    claimant client commission committee company consultant contract contractor corporation council county court
    customer defendant department director distributor employee employer firm government group guarantor landlord
    lender lessee lessor licensee licensor manager minister ministry office owner parties party plaintiff policy
    premises president product products project property provider purchaser recipient report school secretary seller
    service services speaker supplier team tenant treasurer trust trustee university vendor""".split()
)

# Words of speech, which get a capital by opening it.
INTERJECTIONS = frozenset(
    """ah aha alas alright anyway aye bye cheers cool cuz dear eh god goodbye gosh ha heaven heavens hello hey hi hm hmm
    huh madam maybe mm mmm monsieur nah nay nope oh ok okay oops ouch perhaps please pray sir sorry sure thank thanks
    uh um whoa wow woohoo yay yeah yep yes yup""".split()
)


_ENDINGS = tuple("tion sion ment ness ity ance ence ing ed ies ive ous able ful al ure ory ism".split())


@lru_cache(maxsize=1 << 16)
def is_ordinary(word: str) -> bool:
    """Whether a word in lower case is everyday English and no name. Paris is common too, but has no other forms."""
    if not is_known(word) or is_given_name(word) or is_given_name(word.removesuffix("s")):
        return False
    stem = word.removesuffix("e")
    singular = word.removesuffix("s")
    others = [f"{word}s", f"{stem}ed", f"{stem}ing", f"{word}ly", f"{word[:-1]}ies"]
    is_plural = singular != word and is_common(singular)
    return word.endswith(_ENDINGS) or is_plural or any(map(is_known if is_common(word) else is_common, others))
