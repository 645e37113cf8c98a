from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown
from graphsvc.options.labelled import CalibrationOptions
from graphsvc_core.errors import UsageError


@flags.with_flags
def calibrate(
    path: flags.Dataset,
    *,
    options: CalibrationOptions,
    reader: flags.Reader = None,
    tokens: flags.Tokens = None,
    token_count: flags.TokenCount = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Learn from labelled questions how many passages or answers a --coverage level takes."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.evaluation.corpus import opened_for
    from graphsvc.evaluation.questions import read_dataset
    from graphsvc.training import calibration
    from graphsvc_core.settings import load_settings

    if (reader or tokens) and not options.answers:
        raise UsageError("Those options are for answer sets. Add --answers.")
    dataset = read_dataset(path, options)
    settings = load_settings(store=store, collection=collection, reader=reader, tokens=tokens, token_count=token_count)
    with terminal_progress() as progress, opened_for(dataset, settings, collection, progress) as opened:
        made = calibration.calibrate(opened, dataset, options)
    if as_json:
        print_json(made.to_dict())
    else:
        print(shown(f"Calibrated the mode {made.mode} of {made.collection!r} on {made.questions:,} questions."))
        levels = dict(made.best_level)
        precision = levels.pop("precision", None)
        print(f"--coverage can be up to {', and '.join(f'{level} for {sets}' for sets, level in levels.items())}.")
        if precision is not None:
            print(f"--precision can be up to {precision}.")
