from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown
from graphsvc.options.labelled import TokenOptions


@flags.with_flags
def train_tokens(
    path: flags.Dataset,
    *,
    options: TokenOptions,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Train virtual tokens that teach a frozen reader to use passages. Run again to go on from a checkpoint."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.evaluation.corpus import opened_for
    from graphsvc.evaluation.questions import read_dataset
    from graphsvc.training.tokens import lessons
    from graphsvc_core.settings import load_settings

    dataset = read_dataset(path, options)
    settings = load_settings(store=store, collection=collection)
    with terminal_progress() as progress, opened_for(dataset, settings, collection, progress) as opened:
        made = lessons.train_tokens(opened, dataset, options)
    if as_json:
        print_json(made.to_dict())
    else:
        print(
            shown(
                f"Trained {made.tokens} tokens for {options.reader}. Use them with `graphsvc ask --tokens {made.file}`."
            )
        )
