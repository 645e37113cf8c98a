"""Train the kinds of question, the rankers, the weights of dates and the router, and write them into the package.

    python bench/train.py DATA STORE [--sets NAME ...] [--leave-out NAME ...] [--adapt RANKER] [--test]

It needs the extra `local`. DATA holds the public sets of dev_sets.py.
STORE keeps an index of each set, so only the first run has to make those.
To try a signal quickly, `--adapt` the package's ranker to a few small `--sets`.
It prints each set's mean Recall@1 to @5 without the judge and with it, on training data. The router's lines say
what share of the questions each of its steps skips, and what quality is left; see graphsvc_router/curves.py.
"""

import argparse
from pathlib import Path

from dev_sets import GENERATED, PUBLIC, prepared
from ranker_fitting import widened
from train_kinds import train_kinds
from train_ranker import train_rankers
from train_router import train_deep_decision, train_form, train_router
from train_timeliness import DATED, train_timeliness


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument(
        "--sets", nargs="+", choices=(*PUBLIC, *GENERATED), default=(*PUBLIC, *GENERATED), metavar="NAME"
    )
    parser.add_argument("--leave-out", nargs="+", default=(), metavar="NAME", help="also write rankers without each")
    parser.add_argument(
        "--adapt", type=Path, metavar="RANKER", help="begin with this file; keep the router's lower steps"
    )
    parser.add_argument("--test", action="store_true", help="also report on the test rows of DATA/router")
    arguments = parser.parse_args()
    sets = {name: prepared(arguments.data, arguments.store, name) for name in arguments.sets}
    train_kinds(arguments.data)
    base = widened(arguments.adapt.read_bytes()) if arguments.adapt else None
    train_deep_decision(train_rankers(sets, arguments.store, arguments.leave_out, base))
    train_timeliness({name: prepared(arguments.data, arguments.store, name) for name in DATED}, arguments.store)
    if not base:
        train_form(arguments.data / "router", test=arguments.test)
        train_router(sets, arguments.store, arguments.data / "router", test=arguments.test)


if __name__ == "__main__":
    main()
