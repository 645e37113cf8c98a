"""Common given names, with the gender that they nearly always go with, and their nicknames."""

from functools import cache
from itertools import pairwise

# ruff: noqa: SIM905

_FEMALE = """abigail ada adelaide adele agatha agnes aisha alexandra alice alicia alison amanda amelia amina amy ana
    angela anita ann anna anne annie astrid audrey augusta barbara beatrice becky bertha beth betty brenda bridget
    camilla carla carmen carol caroline carolyn catherine cecilia charlotte chloe christina christine cindy claire clara
    claudia constance cynthia daisy daniela deborah debbie denise diana diane donna dora doris dorothy edith eileen
    elaine eleanor elena elisabeth eliza elizabeth ella ellen elsa emily emma erica erin esther ethel eva eve fanny
    fatima fiona frances gabriela georgiana gertrude gina gloria greta hannah harriet hazel heather heidi helen helena
    henrietta hilda holly ida ingrid irene iris isabel isabella jacqueline jane janet janice jasmine jennifer jenny
    jessica jill joan joanna joanne josephine joyce judith judy julia julie juliet karen kate katherine kathleen kathryn
    katie kirsty laura lauren leah lena lillian lily linda lisa liz lois louisa louise lucia lucy lydia lynne mabel
    maggie margaret maria marian marianne marie marilyn marion martha mary matilda maya megan melanie melissa michelle
    mildred miranda miriam molly monica nadia nancy naomi natalie natasha nicola nicole nina nora olga olivia pamela
    patricia paula pauline peggy penelope phoebe phyllis priya rachel rebecca rita rosa rosemary ruth sally samantha
    sandra sara sarah sharon sheila shirley sofia sonia sophia sophie stella stephanie sue susan susanna suzanne sylvia
    tanya teresa theresa tina ursula valerie vanessa vera veronica victoria violet vivian wendy yvonne zoe"""
_MALE = """aaron abraham adam adrian ahmed alan albert alberto alejandro alexander alfred ali allan amit anders andreas
    andrew andy anthony antonio archibald arthur augustus barry ben benjamin bernard bill billy bob boris brian bruce
    bruno carl carlos cecil charles christopher clarence claude colin craig cyril dan daniel darren dave david dennis
    derek diego dmitri donald douglas duncan edgar edmund eduardo edward edwin eric ernest eugene felix fernando francis
    frank franz fred frederick friedrich gabriel gareth gary geoffrey george gerald gilbert giovanni giuseppe gordon
    graham greg gregory hans harold harry hassan hector henri henry herbert horace howard hugh hugo ian ibrahim igor
    isaac ivan jack jacob jacques james jason javier jeff jeffrey jeremy jim jimmy joe joel johan johann john johnny jon
    jonathan jorge jose joseph joshua juan julian julius justin karl keith ken kenneth kevin kurt larry lars lawrence
    leo leon leonard lewis liam louis luca luis luke malcolm manuel marco marcus mario mark martin matt matthew maurice
    michael miguel mike mohamed mohammed muhammad nathan nathaniel neil nicholas nick nigel noah norman oliver omar
    oscar otto owen pablo patrick paul pedro peter philip phillip pierre rafael rahul raj ralph raymond reginald ricardo
    richard rob robert roberto roger ronald roy rupert ryan samuel scott sean sebastian sergei simon stanley stefan
    stephen steve steven stuart ted theodore thomas tim timothy tom tony trevor victor vincent vladimir walter wayne
    wilhelm william willie wolfgang"""
_EITHER = "alex ashley casey chris dana evelyn jamie jean jesse kelly kim lee leslie morgan pat robin sam terry wei"
_GENDERS = {
    name: gender for gender, names in (("she", _FEMALE), ("he", _MALE), ("", _EITHER)) for name in names.split()
}
# The `nicknames` table is generous, so a nickname must share letters with its name or be one of these.
_UNLIKE = frozenset("daisy hank harry jack kitty meg molly nancy ned peg peggy polly sally ted".split())


def is_given_name(word: str) -> bool:
    """`word` is in lower case."""
    return word in _GENDERS


def gender_of(word: str) -> str:
    """The pronoun, or nothing if the name does not tell."""
    return _GENDERS.get(word, "")


@cache
def formal_names(nickname: str) -> frozenset[str]:
    """Those that it is short for. Anne and Anna, or Mary and Maria, are different names."""
    return frozenset(
        name
        for name in _table().get(nickname, ())
        if (nickname in _UNLIKE or not set(pairwise(nickname)).isdisjoint(pairwise(name)))
        and (len(nickname) < len(name) - 1 or nickname in _UNLIKE or not is_given_name(nickname) or len(nickname) < 4)
        and {gender_of(nickname), gender_of(name)} != {"he", "she"}
    )


@cache
def _table() -> dict[str, set[str]]:
    from nicknames import NickNamer

    return dict(NickNamer().canonical_lookup)
