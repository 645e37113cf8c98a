"""Reading the dates of documents and of their sections, and those that a text gives from another."""

from datetime import date

import pytest

from graphsvc.search.query.periods import period_asked
from graphsvc_core.dates.days import Days
from graphsvc_core.dates.documents import date_of
from graphsvc_core.dates.relative import when_stated
from graphsvc_core.dates.sections import passage_dates
from graphsvc_core.records import Document, Extraction, IndexedDocument, Passage
from graphsvc_ingest.passages import cut_passages


def read(id="note", title="", text="Nothing.", **metadata):
    days = date_of(Document(id, title, text, metadata=metadata))
    return days and days.iso


def of_passages(text, title="", **metadata):
    passages = [
        Passage("", start, end, text[start:end], "", b"", Extraction()) for start, end in cut_passages(text, 200)
    ]
    indexed = IndexedDocument(Document("log", title, text, metadata=metadata), "", tuple(passages))
    return [days and days.iso for days in passage_dates(indexed)]


@pytest.mark.parametrize(
    "given",
    [
        {"Date": "14.07.2023"},
        {"published_at": "2023-07-14T23:10:00+02:00"},
        {"created": "2020-01-01", "Last Modified": "Jul 14, 2023"},
        {"date": "2023-07-14", "updated": "2024-01-01", "title": "Agenda for 1 May 2025"},
        {"timestamp": 1689336000},
        {"date": 20230714},
        {"title": "Trustees, Friday 14th July 2023"},
        {"title": "Trustees 2023 07 14"},
        {"title": "Vorstand, 14. Juli 2023"},
        {"id": "board/minutes_14_July_2023.docx"},
        {"id": "scans/20230714_board.pdf"},
        {"id": "2023/07/14/board.md"},
        {"id": "2023/07-14.md"},
        {"id": "2023-07-14/board.md"},
        {"id": "2019/parking.md", "text": "# Parking\n\n**Last updated:** 14 July 2023\n\nPark behind the hall."},
        {"text": "Created: 2 May 2020\nRevised on July 14, 2023\nNext review date: 1 July 2024"},
        {"text": "Minutes of the meeting held on Friday 14 July 2023 at 7.30 pm\n\nAll came."},
        {"text": "Hull, 14 July 2023\n\nDear tenant,"},
        {"text": "# Trustees\n\n## Friday, 14/07/2023\n\nAll came."},
        {"title": "July 2023 bulletin", "text": "Issued 14 July 2023"},
    ],
)
def test_a_date_is_read_however_it_is_given(given):
    assert read(**given) == "2023-07-14"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"title": "Bulletin, July 2023"}, "2023-07"),
        ({"id": "2023/July/board.md"}, "2023-07"),
        ({"id": "2023/board.md"}, "2023"),
        ({"year": 2023}, "2023"),
        ({"date": "04/07/2023", "id": "2023-04-07.md"}, "2023-04-07"),
    ],
)
def test_a_date_is_as_exact_as_its_sources_make_it(given, expected):
    assert read(**given) == expected


@pytest.mark.parametrize(
    "given",
    [
        {"date": "04/07/2023"},
        {"id": "23-07-14.md"},
        {"id": "INV-2023-07.pdf"},
        {"title": "The 2010-11 season"},
        {"title": "Budget 2023"},
        {"title": "Accounts, 1 April 2022 to 31 March 2023"},
        {"due": "2023-07-14", "date of birth": "1980-01-30"},
        {"text": "Due date: 14 July 2023"},
        {"text": "To be approved on 14 July 2023"},
        {"text": "The bridge closes on 14 July 2023."},
    ],
)
def test_a_date_that_is_in_doubt_or_of_something_else_is_not_the_documents(given):
    assert read(**given) is None


def test_a_section_of_a_changelog_has_its_own_date_and_lends_it_to_those_below():
    text = "# Changes\n\nAll.\n\n## 2.0 (3 May 2024)\n\nNew.\n\n### Fixed\n\nA leak.\n\n## 1.0 (9 Jan 2023)\n\nOld."
    assert of_passages(f"{text}\n\n## Thanks\n\nTo all.") == [None, "2024-05-03", "2024-05-03", "2023-01-09", None]


def test_a_chat_is_cut_at_each_day_and_one_date_shows_how_the_others_are_written():
    text = "03/04/2024, 10:12 - Ana: Hi.\n03/04/2024, 10:15 - Bo: Hello.\n25/04/2024, 09:00 - Ana: Done."
    assert of_passages(text) == ["2024-04-03", "2024-04-25"]
    assert of_passages("Ana [2024-04-03 10:12]: Hi.\nBo [2024-04-05 08:00]: Done.") == ["2024-04-03", "2024-04-05"]


def test_the_days_of_a_plan_are_not_when_it_was_written():
    text = "Our tour.\n\n## 1 June 2026\n\nYork.\n\n## 2 June 2026\n\nLeeds."
    assert set(of_passages(text, date="2026-01-10")) == {"2026-01-10"}


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The pump failed yesterday.", "2024-01-09"),
        ("We moved last March.", "2023-03"),
        ("We moved last January.", "2023-01"),
        ("Ana left last Wednesday.", "2024-01-03"),
        ("It was sold two years ago.", "2022"),
        ("It was sold last month.", "2023-12"),
        ("Last year's budget is spent.", "2024-01-10"),
        ("We sold more than last year.", "2024-01-10"),
        ("Exams are in the last week of term.", "2024-01-10"),
    ],
)
def test_a_relative_date_is_read_from_the_day_on_which_it_was_said(sentence, expected):
    assert when_stated(sentence, Days.of_day(date(2024, 1, 10))).iso == expected


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("Who led it in the autumn of 2023?", "2023-09-01", "2023-11-30"),
        ("What was the rent in Q3?", "2023-07-01", "2023-09-30"),
        ("rent, second quarter 2022", "2022-04-01", "2022-06-30"),
        ("What was the rent in february", "2024-02-01", "2024-02-29"),
        ("What was the rent last year?", "2023-01-01", "2023-12-31"),
        ("What was the rent before 3 May 2022?", "0001-01-01", "2022-05-02"),
        ("What was the rent as of the end of June 2023?", "0001-01-01", "2023-06-30"),
        ("What was agreed between March 2021 and May 2022?", "2021-03-01", "2022-05-31"),
    ],
)
def test_a_question_names_a_period(question, first, last):
    period = period_asked(question, Days.of_day(date(2024, 5, 10)))
    assert [date.fromordinal(day).isoformat() for day in period] == [first, last]


@pytest.mark.parametrize(
    "question", ["May I park here?", "Is the spring loaded?", "Who works next Monday?", "Room 2021"]
)
def test_a_question_may_name_no_period(question):
    assert period_asked(question, Days.of_day(date(2024, 5, 10))) is None
