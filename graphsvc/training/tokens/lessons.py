"""From a data set to trained tokens: the passages that each question finds are its lesson."""

from pathlib import Path

from graphsvc.answer.context import fit_context
from graphsvc.answer.readers.choice import trainable_reader
from graphsvc.collection import Collection
from graphsvc.evaluation.questions import Dataset
from graphsvc.evaluation.runs import rankings_of, with_gold
from graphsvc.options.labelled import TokenOptions
from graphsvc.results import TrainedTokens
from graphsvc.training.tokens.examples import Lesson
from graphsvc_core.errors import ReplyError, UsageError


def train_tokens(collection: Collection, dataset: Dataset, options: TokenOptions) -> TrainedTokens:
    queries = with_gold(collection.store, dataset)
    lessons = []
    reader = trainable_reader(collection.settings.model_copy(update={"reader": options.reader}), options.token_count)
    from graphsvc.training.tokens.fitting import Recipe, fit_tokens  # which needs torch

    for query, found in rankings_of(collection, queries, options.mode or "auto", options.k):
        try:
            if found.results:
                fit_context(reader, query.text, found.results[:1])  # what cannot fit fails now, and not in an hour
                lessons.append(Lesson(query, found.results))
        except ReplyError as error:
            raise UsageError(f"The reader cannot be trained on these questions: {error}.") from None
    recipe = Recipe(options.token_count, options.steps, options.learning_rate, options.seed, options.deep)
    return fit_tokens(reader, lessons, recipe, Path(options.out), collection.progress)
