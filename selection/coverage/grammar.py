"""Coverage of a parser: sentences that the full and a bagged grammar can parse (Becker 2008, §6.2, §6.4)."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.capabilities import LeavesUnparsed, Outcome, Parses, ReusesParses
from skimcoat.models.corpus import Corpus
from skimcoat.models.protocols import Model
from skimcoat.models.structures import Label
from skimcoat.selection.coverage.findings import (
    UNCOUNTED,
    Findings,
    Occurrences,
    Pool,
    Wording,
    commonest,
    figure,
)
from skimcoat.selection.coverage.words import MAX_PARSED, word_figures, word_occurrences
from skimcoat.selection.selector import Training

PARSABLE = "sentences parsable without relaxation"


def examine(training: Training, pool: Pool) -> Findings:
    parser, sample = cast(LeavesUnparsed, training.model), pool.head(MAX_PARSED)
    # Seeded by its size, so that the same labels give the same figure.
    bagged = cast(LeavesUnparsed, training.bagged(np.random.default_rng(len(training.labels))))
    outcomes, trees = parse_all(parser, sample.corpus)
    full, unparsable = outcomes == Outcome.PARSED, outcomes == Outcome.UNPARSABLE
    reduced = np.array([bagged.parse(each, relax=False).outcome == Outcome.PARSED for each in sample.corpus])
    levels = {
        "by both": full & reduced,
        "by the full one alone": full & ~reduced,
        "unparsable": unparsable,
        "too long": outcomes == Outcome.TOO_LONG,
    }
    needs = _needs(_lacks(parser, sample, unparsable), _lacks(bagged, sample, full & ~reduced))
    seen = parser.word_counts(pool.corpus)
    return Findings(
        [
            figure(PARSABLE, "sentence", full, 1, sample.unlabelled),
            figure("parsable by a bagged grammar", "sentence", reduced, 1, sample.unlabelled),
            *word_figures(seen, pool),
        ],
        "sentences, by the grammars that parse them",
        [figure(name, "sentence", sentences, 1, sample.unlabelled) for name, sentences in levels.items()],
        [*commonest(needs, sample), *commonest(word_occurrences(seen, pool), pool)],
        trees,
    )


def parse_all(parser: Parses, corpus: Corpus) -> tuple[NDArray[np.int64], list[Label | None]]:
    """Each sentence's outcome without relaxation, and the parser's prediction."""
    forests = (parser.parse(sentence, relax=False) for sentence in corpus)
    if not isinstance(parser, ReusesParses):
        return np.array([forest.outcome for forest in forests]), cast(Model, parser).predict(corpus)
    found = [
        (forest.outcome, parser.predict_after(sentence, forest))
        for sentence, forest in zip(corpus, forests, strict=True)
    ]
    return np.array([outcome for outcome, _ in found]), [tree for _, tree in found]


def _lacks(parser: LeavesUnparsed, pool: Pool, failed: NDArray[np.bool_]) -> list[tuple[int, str]]:
    items = np.flatnonzero(failed & pool.unlabelled).tolist()
    return [(item, event) for item in items for event in parser.lacks(pool.corpus[item])]


def _needs(missing: Sequence[tuple[int, str]], lost: Sequence[tuple[int, str]]) -> Occurrences:
    """An event counts as infrequent when it is lost in bagging."""
    never = {event for _, event in missing}
    found = [*missing, *((item, event) for item, event in lost if event not in never)]
    return Occurrences(
        "grammar event",
        np.array([event for _, event in found], object),
        np.array([0 if event in never else UNCOUNTED for _, event in found]),
        np.array([item for item, _ in found], np.int64),
        np.empty((len(found), 0), np.int64),
        lambda index: Wording(found[index][1], f"that may need {found[index][1]}"),
    )
