from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from graphsvc.cli import options
from graphsvc.cli.output import print_failures, print_json, shown


class Action(StrEnum):
    fetch = "fetch"


def models(
    action: Annotated[Action, typer.Argument(metavar="fetch", show_default=False)],
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="Point GRAPHSVC_MODELS at it on the other machine.")],
    encoder: Annotated[str | None, typer.Option(metavar="NAME", help="An encoder besides the default one.")] = None,
    spacy_model: Annotated[str | None, typer.Option(metavar="NAME", help="An installed spaCy pipeline.")] = None,
    reader: options.Reader = None,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Save the models that your settings name, for a site with no internet."""
    from graphsvc.fetching import fetch_models
    from graphsvc_core.settings import load_settings

    saved, failed = fetch_models(
        load_settings(encoder=encoder, spacy_model=spacy_model, reader=reader), to.expanduser()
    )
    print_failures(failed)
    if as_json:
        print_json({"folder": str(to), "saved": saved, "failed": list(map(asdict, failed))})
    elif saved:
        print(shown(f"Saved {', '.join(saved)}. Copy {to} to the other machine, and set GRAPHSVC_MODELS to it."))
    if failed:
        raise typer.Exit(options.PARTLY_DONE if saved else 1)
