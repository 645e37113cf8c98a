from typing import Annotated

import typer

from graphsvc.cli import flags


def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a key of your own.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[int, typer.Option(metavar="N", min=1, max=256, help="Processes that answer.")] = 1,
    no_auth: Annotated[
        bool, typer.Option("--no-auth", help="Let anyone who can reach --host read and write without a key.")
    ] = False,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Serve the HTTP API and the web page."""
    from graphsvc.api.server import Started, run_server
    from graphsvc.cli.render.output import print_json
    from graphsvc_core.settings import load_settings

    def announce(started: Started) -> None:
        if as_json:
            print_json(started._asdict())
            return
        print(f"Serving on {started.url} (API docs at {started.url}/docs)", flush=True)
        if started.key_file:
            print(f"Open the page with its key: {started.link}\nThe key is kept in {started.key_file}", flush=True)

    run_server(load_settings(store=store, collection=collection), host, port, workers, announce, no_auth=no_auth)
