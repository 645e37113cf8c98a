"""Copy a data set without its titles, to FOLDER/NAME-untitled.

python bench/untitled.py DATASET FOLDER
"""

import argparse
import json
import shutil
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    copy = arguments.folder / f"{arguments.dataset.name}-untitled"
    (copy / "qrels").mkdir(parents=True, exist_ok=True)
    for file in [arguments.dataset / "queries.jsonl", *arguments.dataset.glob("qrels/*.tsv")]:
        shutil.copyfile(file, copy / file.relative_to(arguments.dataset))
    with (arguments.dataset / "corpus.jsonl").open(encoding="utf-8") as lines:
        rows = [{**json.loads(line), "title": ""} for line in lines]
    (copy / "corpus.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


if __name__ == "__main__":
    main()
