from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_failures, print_json, shown


class Action(StrEnum):
    fetch = "fetch"
    export = "export"


def models(
    action: Annotated[Action, typer.Argument(metavar="fetch|export", show_default=False)],
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to put them.")],
    encoder: Annotated[str | None, typer.Option(metavar="NAME", help="An encoder besides the default one.")] = None,
    spacy_model: Annotated[str | None, typer.Option(metavar="NAME", help="An installed spaCy pipeline.")] = None,
    reader: flags.Reader = None,
    tokens: flags.Tokens = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Fetch the models that your settings name, for a site with no internet; or export a reader with its tokens."""
    from graphsvc.answer.readers.choice import local_reader, local_reader_name
    from graphsvc.manage.fetching import fetch_models
    from graphsvc.training.tokens.export import export_model
    from graphsvc_core.settings import load_settings

    settings = load_settings(encoder=encoder, spacy_model=spacy_model, reader=reader, tokens=tokens)
    if action == Action.export:
        names = export_model(local_reader(settings.model_copy(update={"llm_url": None})), to.expanduser())
        if as_json:
            print_json({"folder": str(to), "tokens": names})
        else:
            print(shown(f"Exported the model to {to}, with {len(names)} tokens from {names[0]} on."))
        return
    saved, failed = fetch_models(settings, local_reader_name(settings), to.expanduser())
    print_failures(failed)
    if as_json:
        print_json({"folder": str(to), "saved": saved, "failed": list(map(asdict, failed))})
    elif saved:
        print(shown(f"Saved {', '.join(saved)}. Copy {to} to the other machine, and set GRAPHSVC_MODELS to it."))
    if failed:
        raise typer.Exit(flags.PARTLY_DONE if saved else 1)
