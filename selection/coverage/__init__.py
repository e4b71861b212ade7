"""How much of some text a model has the events for, before smoothing hides what it lacks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skimcoat.models.capabilities import BacksOff, LeavesUnparsed, Outcome, Parses, TagsTokens
from skimcoat.models.corpus import Corpus
from skimcoat.models.protocols import Model
from skimcoat.models.structures import Label
from skimcoat.selection.coverage import grammar, tuples, words
from skimcoat.selection.coverage.findings import Findings, Pool
from skimcoat.selection.selector import Training


class _Way(NamedTuple):
    name: str
    """Of the first figure."""
    examine: Callable[[Training, Pool], Findings]


_WAYS = {
    BacksOff: _Way(tuples.KNOWN, tuples.examine),
    LeavesUnparsed: _Way(grammar.PARSABLE, grammar.examine),
    Parses: _Way(words.KNOWN, words.examine_words),
    TagsTokens: _Way(words.KNOWN, words.examine),
    object: _Way(words.KNOWN, words.examine_words),
}


class Assessment(NamedTuple):
    predicted: list[Label | None]
    coverage: float
    """A percentage."""


def _way(model_class: type[Model]) -> _Way:
    return next(way for capability, way in _WAYS.items() if issubclass(model_class, capability))


def coverage_name(model_class: type[Model]) -> str:
    return _way(model_class).name


def examine(training: Training, pool: Pool) -> Findings:
    """All that the model's capabilities tell about a pool of at least one item."""
    return _way(type(training.model)).examine(training, pool)


def assess(model: Model, labelled: Corpus, corpus: Corpus) -> Assessment:
    """Predictions and the first figure together, since a parser finds both in one pass."""
    if isinstance(model, LeavesUnparsed):
        outcomes, trees = grammar.parse_all(model, corpus)
        return Assessment(trees, 100 * float(np.mean(outcomes == Outcome.PARSED)))
    if isinstance(model, BacksOff):
        covered = ~np.isnan(model.noun_chances(corpus))
    else:
        covered = words.word_counts(model, labelled, corpus) > 0
    return Assessment(model.predict(corpus), 100 * float(covered.mean()))
