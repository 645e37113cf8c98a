"""Reading files as a job does, without a store."""

from dataclasses import replace

from graphsvc_ingest.plan.origins.claims import claim_files
from graphsvc_ingest.plan.origins.edit import Edit
from graphsvc_ingest.readers import files
from graphsvc_ingest.readers.folders import find_files, require_files
from graphsvc_ingest.readers.records import ReadOptions


def read(*paths, **options):
    """Documents and failures."""
    listings = find_files(paths)
    require_files(listings)
    found = claim_files(None, listings, Edit(ReadOptions(**options)), (), sync=False)
    items = (item for file in found.files for item in files.read_file(replace(file, origin="")))
    return [*found.failures, *(item.read for item in items)]


def read_file(folder, name, content, **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read(folder / name, **options)
