import pytest

from graphsvc_core.records import Document
from graphsvc_core.text.keys import entity_id
from graphsvc_ingest.resolution.layout import Layout
from support import triples

PRESENT = "## Present\n\n- Ngozi Farthing @nfar (treasurer)\n- Tobias Wray (@twray)\n- Ida Kestrel\n\n## Notes\n\n"


def people(extraction):
    return {mention.name: set(mention.written) for mention in extraction.mentions if mention.type == "person"}


def test_a_list_of_those_present_gives_people_with_their_handles(graph_of):
    extraction = graph_of("", PRESENT + "It rained.")
    assert people(extraction) == {
        "Ngozi Farthing": {"Ngozi Farthing", "@nfar"},
        "Tobias Wray": {"Tobias Wray", "@twray"},
        "Ida Kestrel": set(),
    }
    assert not any("@" in mention.name for mention in extraction.mentions)


@pytest.mark.parametrize(
    "line",
    [
        'Cc: "Quill Marchetti" <qm@quay.example>, Ida Kestrel <ida@quay.example>',
        "Authors: Quill Marchetti (qm@quay.example) and Ida Kestrel (ida@quay.example).",
        "* Quill Marchetti - qm@quay.example\n* Ida Kestrel - ida@quay.example",
    ],
)
def test_an_address_is_an_alias_of_its_bearer(graph_of, line):
    found = people(graph_of("", line))
    assert "qm@quay.example" in found["Quill Marchetti"]
    assert "ida@quay.example" in found["Ida Kestrel"]


@pytest.mark.parametrize("line", ["- Harbour Office @harbour", "Contact: Support Desk <help@quay.example>"])
def test_a_team_with_a_handle_is_no_person(graph_of, line):
    assert not people(graph_of("", "## Present\n\n" + line))


@pytest.mark.parametrize(
    "remark",
    [
        "- Ngozi, the old slipway is a fire hazard.",
        "    - Ngozi: the slipway is a fire hazard.",
        "- nfar: the slipway is a hazard.",
    ],
)
def test_a_remark_is_no_fact_about_its_speaker(graph_of, remark):
    found = triples(graph_of("", PRESENT + remark))
    assert not [fact for fact in found if fact.startswith("Ngozi") or "| ngozi |" in fact or "| nfar |" in fact]


def test_the_first_of_several_names_is_no_speaker():
    text = PRESENT + "- Ngozi, Ida and Tobias visited Bergen.\n- Tobias, the mast is cracked."
    assert [turn.speaker for turn in Layout(Document("d", "", text)).turns] == ["Tobias"]


def test_a_maker_is_no_short_name_of_its_product(graph_of):
    text = "Boats are insured through Tarnwell. We also buy Tarnwell Deep Water and Fair Weather policies."
    assert entity_id("Tarnwell") in {mention.entity for mention in graph_of("", text).mentions}


def test_a_denial_is_not_stated_cut_short(graph_of):
    found = triples(graph_of("", "Orlock Ltd sells no tickets on Sundays."))
    assert "Orlock Ltd | sells no | tickets" not in found
