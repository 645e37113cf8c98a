"""Among documents that are nearly alike, a question finds the one with its date, version, code, name or field."""

from datetime import date, timedelta

import pytest

from support import both_stores, found, invented_names, write_files

MODES = ("auto", "graph", "flat")
DAYS = [date(2023, 1, 25) + timedelta(days) for days in range(45)]


def first(graph, question, **options):
    """The best document, which must be the same in every mode."""
    [id] = {found(graph.search(question, 1, mode=mode, **options))[0] for mode in MODES}
    return id


@pytest.mark.parametrize("written", ["%Y-%m-%d", "%d.%m.%Y", "%B %d, %Y"])
def test_a_day_is_found_in_any_spelling(graph, written):
    graph.add(
        {"id": f"d{at}", "text": f"Lock diary, {day:{written}}. Two barges passed."} for at, day in enumerate(DAYS)
    )
    for asked in ("2 March 2023", "March 2nd, 2023", "2023-03-02", "2.3.2023", "the 2nd of march", "2. März 2023"):
        assert first(graph, f"How many barges passed on {asked}?") == f"d{DAYS.index(date(2023, 3, 2))}", asked


def test_a_version_is_not_its_numbers_in_another_order(graph):
    versions = ["1.2.3", "1.3.2", "3.2.1", "2.1.3", "1.2", "1.2.30", "11.2.3"]
    graph.add({"id": f"n{at}", "text": f"Release v{own} mends the importer."} for at, own in enumerate(versions))
    assert [first(graph, f"What did {own} mend?") for own in versions] == [f"n{at}" for at in range(len(versions))]


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("QV-{}", "QV{}"),
        ("QV{}", "qv-{}"),
        ("QV-0{}", "QV {}"),
        ("valve_{}_limit", "valve{}Limit"),
    ],
)
def test_a_code_matches_however_it_is_joined(graph, written, asked):
    graph.add({"id": f"p{at}", "text": f"Set {written.format(710 + at)} with care."} for at in range(12))
    assert first(graph, f"How do I set {asked.format(717)}?") == "p7"


def test_an_identifier_matches_in_either_style_and_by_its_words(graph):
    names = ["maxRetryDelay", "minRetryDelay", "retry_delay_max", "maxDelayRetry"]
    graph.add({"id": f"o{at}", "text": f"The option {name} takes seconds."} for at, name in enumerate(names))
    for asked in ("max_retry_delay", "MAX_RETRY_DELAY", "max retry delay"):
        assert first(graph, f"What does {asked} take?") == "o0"
    assert first(graph, "What does retryDelayMax take?") == "o2"


def test_a_surname_links_to_its_bearer(graph):
    people = invented_names(12)
    graph.add({"id": name, "text": f"{name} repairs clocks."} for name in people)
    [hit] = graph.search(f"What does {people[5].split()[1]} repair?", 1, mode="graph").results
    assert (hit.document_id, hit.path[0].name) == (people[5], people[5])


@both_stores
def test_metadata_is_a_signal_and_no_filter(graph):
    rows = [("Ines Rudkin", "draft", "2022-04-11"), ("Hugo Lumsden", "final", "2022-05-09")]
    rows += [("Ines Rudkin", "withdrawn", "2022-06-20")]
    graph.add(
        {
            "id": f"r{at}",
            "text": "A report on dredging.",
            "metadata": {"by": by, "state": state, "on": on, "at": at % 2},
        }
        for at, (by, state, on) in enumerate(rows)
    )
    graph.add({"id": "other", "text": "Lighthouse lamps burn paraffin."})
    assert first(graph, "What did Lumsden report on dredging?") == "r1"
    assert first(graph, "the withdrawn dredging report") == "r2"
    assert first(graph, "dredging in April 2022") == "r0"
    assert first(graph, "What did Lumsden say that lighthouse lamps burn?") == "other"
    assert first(graph, "What did Lumsden report on dredging in June?", filter={"at": 0}) == "r2"


def test_a_folder_or_a_file_that_is_named_comes_first(graph, tmp_path):
    files = [f"{site}/{name}.md" for site in ("eastquay", "westquay") for name in ("cranes", "winches")]
    graph.index(write_files(tmp_path / "sites", dict.fromkeys(files, "# Inspection\n\nNo faults were found.")))
    assert first(graph, "Were faults found in westquay/cranes.md?") == "sites/westquay/cranes.md"
    graph.add("See davits.md, and again davits.md, for faults.")
    graph.index(write_files(tmp_path / "more", {"davits.md": "Grease them weekly."}))
    assert first(graph, "davits.md") == "more/davits.md"
    assert first(graph, "faults of the winches at Eastquay") == "sites/eastquay/winches.md"


def test_a_passage_that_goes_on_about_a_subject_outranks_its_like_elsewhere(new_graph):
    graph, subjects = (
        new_graph(passage_words=14),
        ["glassworks", "tannery", "ropewalk", "brewery", "sawmill", "foundry"],
    )
    later = "The roof was mended last spring, and it cost more than was planned."
    graph.add(
        {"id": str(at), "text": f"We now come to the {own}, which the committee visited in person.\n\n{later}"}
        for at, own in enumerate(subjects)
    )
    for at, own in enumerate(subjects):
        hits = graph.search(f"When was the roof of the {own} mended?", 12, mode="graph").results
        assert next(hit.document_id for hit in hits if "roof" in hit.text) == str(at)


def test_a_surname_gives_the_hits_of_the_full_name(graph):
    people, mills = invented_names(6), [f"{name.split()[1]}dale Mill" for name in invented_names(12)[6:]]
    for at, (person, mill) in enumerate(zip(people, mills, strict=True)):
        graph.add({"id": f"hired{at}", "text": f"{mill} has taken on {person} as a weaver."})
        graph.add({"id": f"mill{at}", "title": mill, "text": f"{mill} stands on a river, and is driven by a wheel."})
    question = "What drives the workplace of {}?"
    for at, person in enumerate(people):
        short, full = (found(graph.search(question.format(name), 2)) for name in (person.split()[1], person))
        assert set(short) == set(full) == {f"hired{at}", f"mill{at}"}


def test_among_copies_the_one_with_the_asked_field_is_first_whichever_it_is(graph):
    quays = ["alder", "birch", "cedar", "damson", "elder", "fir", "gorse"]
    graph.add(
        {"id": f"{quay}-survey", "title": "Quay survey", "text": f"The repair estimate is {at + 11},000 crowns."}
        for at, quay in enumerate(quays)
    )
    assert [first(graph, f"What is the repair estimate for {quay}?") for quay in quays] == [
        f"{q}-survey" for q in quays
    ]
