"""Lists and counts of documents by their fields, such as the rows of a spreadsheet."""

from graphsvc.answer.spans.finding import Finding, Searched, asking_part, on_one_line
from graphsvc.answer.spans.lists import shown_items
from graphsvc.answer.spans.selection import Selection, selection_of
from graphsvc.options.filters import Condition
from graphsvc.results import Hit
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.view import View
from graphsvc_core.metadata import flattened

_LEAST_ROWS = 3
_MOST_ITEMS = 1000  # that are listed
_MOST_CITED = 20
_MOST_VALUES = 2000  # of one key, the commonest, that a question is searched for
_CONFIDENCE = 0.9  # every word of the question was accounted for, but its sense may still be another
_TEXT_WORDS = 12  # of a row that has no title


def tallied(view: View, searched: Searched, *, as_count: bool) -> Finding | None:
    """Return the documents of one table that have the values which the question names, if it asks for nothing else."""
    question = asking_part(searched.query.mended.text)
    tried = set()
    for hit in searched.hits:
        documents, name = _table_of(view, hit)
        if name in tried or len(documents) < _LEAST_ROWS:
            continue
        tried.add(name)
        keys = dict.fromkeys(key for column, held in hit.metadata.items() for key, _ in flattened(column, held))
        columns = {key: view.metadata.counts(documents, f"metadata.{key}", _MOST_VALUES)[0] for key in keys}
        columns.pop("sheet", None)
        selection = selection_of(question, columns, name.replace("_", " ")) if columns else None
        if selection and (selection.values or selection.asked or view.snapshot.document(documents[0])["file"]):
            return _finding(view, documents, selection, name, as_count=as_count)
    return None


def _table_of(view: View, hit: Hit) -> tuple[Array, str]:
    """Return the documents that belong with the hit's, and their name: those of its sheet, its file or its source."""
    snapshot = view.snapshot
    opening = snapshot.openings[snapshot.segment.passage_row(hit.passage_id)]
    fields = snapshot.document(opening)
    sheet = hit.metadata.get("sheet")
    conditions = [
        Condition("source", (hit.source,)),
        *([Condition("sheet", (sheet,))] if isinstance(sheet, str) else []),
    ]
    documents = view.documents(conditions)
    cells = snapshot.segment.passages.cells
    files = cells.values["file"][cells.offsets[documents]]
    of_file = documents[files == cells[opening]["file"][0]]
    if len(of_file) > 1:
        return of_file, ", ".join(filter(None, [fields["file"].rpartition("/")[2], str(sheet or "")]))
    return documents, hit.source


def _finding(view: View, documents: Array, selection: Selection, name: str, *, as_count: bool) -> Finding:
    snapshot = view.snapshot
    conditions = [
        Condition(f"metadata.{key}", None, barred=tuple(values))
        if key in selection.barred
        else Condition(f"metadata.{key}", tuple(values))
        for key, values in selection.values.items()
    ]
    passing = documents[view.passing(conditions)[documents]]
    hits = [snapshot.hit(opening, 0) for opening in passing[:_MOST_ITEMS].tolist()]
    note = f"in {name}" if name else "among the documents"
    note += f", with {selection.filter}" if selection.values else ""
    if selection.asked:
        counts, total = view.metadata.counts(passing, f"metadata.{selection.asked}", _MOST_ITEMS)
        items = [value for value in counts if value]
        total -= len(counts) - len(items)
        note = f"different values of {selection.asked} {note}"
    else:
        items = list(map(_named, hits))
        total = len(passing)
    answer = f"{total:,} ({note})" if as_count else shown_items(items, note, as_count=False)
    if not as_count and total > len(items):
        answer += f"\nand {total - len(items):,} more. `graphsvc documents --filter` lists them all."
    cited = hits[:_MOST_CITED] or [snapshot.hit(int(documents[0]), 0)]
    return Finding(answer, _CONFIDENCE, cited, [], str(total) if as_count else None, items)


def _named(hit: Hit) -> str:
    """Return a row's own id, if it has one, and its title or its first words."""
    own_id = hit.document_id.rpartition("/")[2].rpartition("#")[2]
    title = hit.title or " ".join(on_one_line(hit.text.partition("\n")[0]).split()[:_TEXT_WORDS])
    return title if own_id.startswith("row-") or own_id in title else f"{own_id}: {title}"
