"""Each language has six ships and their designers. A ship's passage names its designer, whose own names a town."""

import pytest

from graphsvc_ingest.english import is_foreign
from graphsvc_ingest.passages import cut_passages
from graphsvc_ingest.run.advice import MULTILINGUAL_ENCODER
from support import ADA, both_stores, found, needs_torch

pytestmark = pytest.mark.slow

LANGUAGES = {
    "ru": (
        ("Судно «{ship}» было построено {by} для северных морей.", "{name} родился в {town} и долго жил у моря."),
        "В каком городе родился человек, который построил судно «{ship}»?",
        [
            ("Буревестник", "Пётр Зимин", "Петром Зиминым", "Вологде"),
            ("Ласточка", "Илья Громов", "Ильёй Громовым", "Самаре"),
            ("Метелица", "Сергей Орловский", "Сергеем Орловским", "Твери"),
            ("Зарница", "Вадим Лосев", "Вадимом Лосевым", "Казани"),
            ("Кречет", "Юрий Белов", "Юрием Беловым", "Пскове"),
            ("Полынья", "Антон Рябко", "Антоном Рябко", "Туле"),
        ],
    ),
    "ko": (
        (
            "{ship}는 {by} 설계한 탐사선이다. 북쪽 바다를 조사했다.",
            "{name} {town}에서 태어났다. 바닷가에서 오래 살았다.",
        ),
        "{ship}를 설계한 사람은 어느 도시에서 태어났나요?",
        [
            ("갈매기호", "김도윤은", "김도윤이", "여수"),
            ("새벽별호", "박서하는", "박서하가", "통영"),
            ("푸른솔호", "최은결은", "최은결이", "강릉"),
            ("흰구름호", "정하람은", "정하람이", "목포"),
            ("먼바람호", "한재이는", "한재이가", "군산"),
            ("은물결호", "윤태겸은", "윤태겸이", "속초"),
        ],
    ),
    "zh": (
        ("{ship}是一艘测量船，由{by}设计，曾在北方海域航行。", "{name}是一位工程师，出生于{town}，长期住在海边。"),
        "{ship}的设计者出生在哪个城市？",
        [
            ("海燕号", "林远舟", "林远舟", "宁波"),
            ("晨星号", "赵明岚", "赵明岚", "厦门"),
            ("青松号", "周怀瑾", "周怀瑾", "烟台"),
            ("白云号", "沈若谷", "沈若谷", "大连"),
            ("长风号", "顾念慈", "顾念慈", "泉州"),
            ("银涛号", "许砚秋", "许砚秋", "温州"),
        ],
    ),
}


def corpus(language):
    templates, _, rows = LANGUAGES[language]
    return [
        {"id": f"{kind}{at}", "text": template.format(ship=ship, name=name, by=by, town=town)}
        for at, (ship, name, by, town) in enumerate(rows)
        for kind, template in zip(("ship", "designer"), templates, strict=True)
    ]


@both_stores
@needs_torch
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_two_hop_question_is_answered_where_flat_search_fails(new_graph, language, caplog):
    graph = new_graph(encoder=MULTILINGUAL_ENCODER)
    graph.add(corpus(language))
    assert not caplog.records
    assert graph.stats().synonyms <= 1
    _, question, rows = LANGUAGES[language]
    wanted = {question.format(ship=row[0]): {f"ship{at}", f"designer{at}"} for at, row in enumerate(rows)}
    assert {text: set(found(graph.search(text, 2))) for text in wanted} == wanted
    assert sum(set(found(graph.search(text, 2, mode="flat"))) == gold for text, gold in wanted.items()) <= 2


@pytest.mark.parametrize("language", LANGUAGES)
def test_long_text_is_cut_between_sentences(language):
    text = " ".join(record["text"] for record in corpus(language))
    passages = [text[start:end] for start, end in cut_passages(text, 30)]
    assert len(passages) > 3
    assert all(passage.endswith((".", "。")) for passage in passages)


@pytest.mark.usefixtures("spacy_pipeline")
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_english_defaults_give_one_warning_that_says_what_to_set(new_graph, language, caplog):
    new_graph(extractor="parser").add([*corpus(language), ADA])
    [warning] = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert f"--encoder {MULTILINGUAL_ENCODER} and --spacy-model" in warning


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Das Schiff wurde von einer jungen Ingenieurin entworfen und fuhr lange durch das Eis.", True),
        ("Le navire fut dessiné par une jeune ingénieure et navigua longtemps dans les glaces.", True),
        ("Veltrazine attenuates hepatic glucuronidation of coadministered anticoagulants.", False),
        ("Ship: Grey Petrel; Master: Ada Quill; Launched: 1887.", False),
        ("She was born in Москва, and later moved to 北京 with her family.", False),
    ],
)
def test_other_languages_are_told_from_specialists_english(text, foreign):
    assert is_foreign(text) == foreign


def test_a_pipeline_without_a_parser_or_entities_still_gives_names(new_graph):
    graph = new_graph(extractor="parser", spacy_model="blank:ru")
    graph.add(corpus("ru"))
    assert graph.entities("Петру Зимину", 1)[0].passages == 2
