"""Write the model-written collections of histories/ and folders/ as data sets. All their questions are dev questions.

python bench/invented.py OUT
"""

import json
import sys
import tomllib
from pathlib import Path

FILES = {
    f"{folder}-{file.stem}": file
    for folder in ("histories", "folders")
    for file in sorted(Path(__file__).with_name(folder).glob("*.toml"))
}
HISTORIES = tuple(name for name in FILES if name.startswith("histories"))
FOLDERS = tuple(name for name in FILES if name.startswith("folders"))


def write_set(file: Path, folder: Path) -> None:
    written = tomllib.loads(file.read_text(encoding="utf-8"))
    documents = [{"_id": f"d{number}", **own} for number, own in enumerate(written["documents"])]
    answerable = []
    unanswerable = []
    relevance = ["query-id\tcorpus-id\tscore"]
    for number, question in enumerate(written["questions"]):
        line = {"_id": f"q{number}", "text": question.pop("text"), "metadata": {**question, "split": "dev"}}
        evidence = question.get("evidence", [])
        (answerable if evidence else unanswerable).append(line)
        holders = [own["_id"] for own in documents if any(sentence in own["text"] for sentence in evidence)]
        relevance += [f"q{number}\t{id}\t1" for id in holders]
    (folder / "qrels").mkdir(parents=True, exist_ok=True)
    (folder / "qrels/dev.tsv").write_text("\n".join(relevance) + "\n")
    for name, lines in (("corpus", documents), ("queries", answerable), ("unanswerable", unanswerable)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


if __name__ == "__main__":
    for name, file in FILES.items():
        write_set(file, Path(sys.argv[1]) / name)
