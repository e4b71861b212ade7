"""Coverage of a model that backs off: known prepositions, and the level that decides (Becker 2008, §4)."""

from typing import cast

import numpy as np

from skimcoat.models.capabilities import LEVELS, PAIRS, PREPOSITION, TRIPLES, TUPLES, BacksOff, TupleCounts
from skimcoat.models.structures import Quad
from skimcoat.selection.coverage.findings import Findings, Occurrences, Pool, Wording, commonest, figure
from skimcoat.selection.reasons import tuple_text
from skimcoat.selection.selector import Training

KNOWN = "known prepositions"
_LEVEL_NAMES = ("quadruple", "triples", "pairs", "preposition", "default")
_FIGURES = {KNOWN: PREPOSITION, "with a seen pair": PAIRS, "with a seen triple": TRIPLES}
_KINDS = {"preposition": PREPOSITION, "pair": PAIRS, "triple": TRIPLES}


def examine(training: Training, pool: Pool) -> Findings:
    counts = cast(BacksOff, training.model).tuple_counts(pool.corpus)
    known = [counts.seen[:, level].sum(axis=1) > 0 for level in LEVELS]
    used = np.argmax([*known, np.ones(len(pool.corpus), np.bool_)], axis=0)
    found = (_occurrences(kind, level, counts, pool) for kind, level in _KINDS.items())
    return Findings(
        [
            figure(name, "item", known[LEVELS.index(level)], 1, pool.unlabelled)
            for name, level in _FIGURES.items()
        ],
        "back-off level used",
        [figure(name, "item", used == level, 1, pool.unlabelled) for level, name in enumerate(_LEVEL_NAMES)],
        [event for each in found for event in commonest(each, pool)],
        training.model.predict(pool.corpus),
    )


def _occurrences(kind: str, level: slice, counts: TupleCounts, pool: Pool) -> Occurrences:
    shapes = list(TUPLES)[level]

    def describe(index: int) -> Wording:
        item, shape = divmod(index, len(shapes))
        text = tuple_text(pool.corpus[item].tokens, shapes[shape])
        slots = ", ".join(Quad._fields[slot] for slot in shapes[shape]) if len(shapes) > 1 else ""
        return Wording(text, f"with “{text}”", slots)

    return Occurrences(
        kind,
        counts.keys[:, level].ravel(),
        counts.seen[:, level].ravel(),
        np.repeat(np.arange(len(pool.corpus)), len(shapes)),
        np.tile(shapes, (len(pool.corpus), 1)),
        describe,
    )
