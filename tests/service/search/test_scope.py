"""A question that says which documents to look in, and then what to look for."""

from contextlib import closing

import numpy as np
import pytest

from graphsvc.collection import Collection
from graphsvc.kernels import signal_names
from graphsvc.search.graph.candidates import find_candidates
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.query.reading import read_query
from graphsvc.search.ranker.signals import measure_signals
from graphsvc_core.settings import load_settings
from support import both_stores, found

TENANTS = ["Brackwell", "Quillon", "Tarnsey", "Olverton", "Marrowby", "Skelding"]
TENANTS += ["Hexworth", "Pellamy", "Dunnock", "Yarrowby", "Fenwright", "Cobbold"]
NOTICE = "This notice is the same in each of our leases, and gives nobody a right to anything at all in the building."


def lease(number, tenant):
    clauses = [
        f"This lease is made between the Harbour Trust and {tenant}, who is called the tenant from here on.",
        f"The rent is {900 + number} pounds a month, and falls due on the first working day, by bank transfer.",
        f"No dogs, cats or other animals may be kept in unit {number} without the written leave of the landlord.",
        f"Either side may end the tenancy by giving {number + 2} months of warning in writing to the other side.",
        NOTICE,
        f"Signed for {tenant} by a director of {tenant}, and sealed with the seal of {tenant} before witnesses.",
    ]
    return {
        "id": tenant,
        "title": f"Lease {'ABCDEFGHIJKL'[number] * 2}",
        "text": "\n\n".join(clauses),
        "odd": number % 2,
    }


@pytest.fixture
def leases(new_graph):
    graph = new_graph(passage_words=25)
    graph.add(lease(*pair) for pair in enumerate(TENANTS))
    return graph


@both_stores
@pytest.mark.parametrize("mode", ["auto", "graph"])
def test_a_name_picks_the_document_and_the_rest_picks_the_passage(leases, mode):
    question = "Under the Quillon lease, are pets allowed?"
    for filter in (None, {"odd": 1}):
        [hit] = leases.search(question, 1, mode=mode, filter=filter).results
        assert (hit.document_id, "animals" in hit.text) == ("Quillon", True)
    assert "animals" not in leases.search(question, 1, mode="flat").results[0].text
    assert "Quillon" not in found(leases.search(question, mode=mode, filter={"odd": 0}))


def test_a_question_that_names_three_gets_evidence_for_each(leases):
    hits = leases.search("How much rent do Tarnsey, Skelding and Dunnock pay?").results
    assert {hit.document_id for hit in hits if "rent is" in hit.text} >= {"Tarnsey", "Skelding", "Dunnock"}


def test_text_that_many_documents_repeat_takes_one_place(leases):
    hits = leases.search("Does the notice give a right to anything in the building?", mode="graph").results
    assert [hit.text == NOTICE for hit in hits] == [True, False, False, False, False]


def test_the_signals_of_a_scope_are_those_of_its_documents(leases, address):
    with closing(Collection(load_settings(store=address))) as collection:
        view = collection.revision().view
        query = read_query(view, "What rent do Tarnsey and Dunnock pay?")
        candidates = find_candidates(view.graph, query, Tuning())
        signals = measure_signals(view.snapshot, query, candidates)
    documents = np.array([view.snapshot.document_id(row) for row in candidates.passages])
    are_inside = np.isin(documents, ["Tarnsey", "Dunnock"])
    assert query.subject.text == "What rent do and pay?"
    assert np.array_equal(signals.alone[:, signal_names.IN_SCOPE], are_inside)
    bm25 = query.subject.bm25.of(candidates.passages) * are_inside
    assert signals.alone[:, signal_names.SUBJECT_BM25] == pytest.approx(bm25 / bm25.max())
    cosines = query.subject.cosines.of(candidates.passages)
    nearness = np.exp(10 * (cosines - cosines[are_inside].max())) * are_inside
    assert signals.alone[:, signal_names.SUBJECT_COSINE] == pytest.approx(nearness, abs=1e-5)
    [after] = signals.after(np.array([[list(documents).index("Tarnsey")]]))
    assert after[:, signal_names.OPEN_PART] == pytest.approx(0.5 * (documents == "Dunnock"))
    assert (
        "rent is"
        in view.snapshot.passage(candidates.passages[after[:, signal_names.SUBJECT_IN_OPEN_PART].argmax()])["text"]
    )
