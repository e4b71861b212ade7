"""How much of some text a model has the events for, before smoothing hides what it lacks."""

from typing import NamedTuple, cast

import numpy as np

from skimcoat.models.capabilities import BacksOff, Outcome, Parses, TagsTokens
from skimcoat.models.corpus import Corpus
from skimcoat.models.protocols import Model
from skimcoat.models.structures import Label

_NAMES = {
    BacksOff: "known prepositions",
    Parses: "sentences parsable without relaxation",
    TagsTokens: "known words",
}


class Assessment(NamedTuple):
    predicted: list[Label | None]
    coverage: float
    """A percentage."""


def coverage_name(model_class: type[Model]) -> str:
    return next(name for capability, name in _NAMES.items() if issubclass(model_class, capability))


def assess(model: Model, corpus: Corpus) -> Assessment:
    """Predictions and coverage together, since a parser finds both in one pass."""
    if isinstance(model, Parses):
        return _assess_parser(model, corpus)
    if isinstance(model, BacksOff):
        covered = ~np.isnan(model.noun_chances(corpus))
    else:
        covered = cast(TagsTokens, model).word_counts(corpus) > 0
    return Assessment(model.predict(corpus), 100 * float(covered.mean()))


def _assess_parser(parser: Parses, corpus: Corpus) -> Assessment:
    forests = (parser.parse(sentence, relax=False) for sentence in corpus)
    trees: list[Label | None] = [
        each.best(1)[0][0] if each.outcome == Outcome.PARSED else None for each in forests
    ]
    failed = [place for place, tree in enumerate(trees) if tree is None]
    for place, tree in zip(failed, cast(Model, parser).predict(corpus.take(failed)), strict=True):
        trees[place] = tree
    return Assessment(trees, 100 * (1 - len(failed) / len(corpus)))
