"""Train the ranker and then the router on the dev splits, and write both into the package. It needs the extra `local`.

    python bench/train.py DATA STORE [--sets NAME ...] [--leave-out FOLDER] [--test]

DATA holds the public sets of dev_sets.py. STORE keeps an index of each set, so only the first run has to make those.
To try a signal quickly, name a few small `--sets`; weights from such a run are not fit to commit.
It prints a line for each ranker, with its Recall@5 on each set. That is a figure of training data, but for the set that
a ranker of `--leave-out` is named after. The router's lines say what share of the questions each of its steps skips,
and what quality is left; see graphsvc_router/curves.py.
"""

import argparse
from pathlib import Path

from dev_sets import GENERATED, PUBLIC, prepared
from train_ranker import train_ranker
from train_router import train_form, train_router


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument(
        "--sets", nargs="+", choices=(*PUBLIC, *GENERATED), default=(*PUBLIC, *GENERATED), metavar="NAME"
    )
    parser.add_argument("--leave-out", type=Path, help="also write here a ranker that has not seen each set")
    parser.add_argument("--test", action="store_true", help="also report on the test rows of DATA/router")
    arguments = parser.parse_args()
    sets = {name: prepared(arguments.data, arguments.store, name) for name in arguments.sets}
    train_ranker(sets, arguments.store, arguments.leave_out)
    train_form(arguments.data / "router", test=arguments.test)
    train_router(sets, arguments.store, arguments.data / "router", test=arguments.test)


if __name__ == "__main__":
    main()
