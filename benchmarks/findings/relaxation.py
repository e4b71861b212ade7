"""The claims about constraint relaxation that need a parser but no rounds."""

from collections.abc import Sequence

import numpy as np
from claims import Claim, Part, near
from corpora import Data
from intervals import mean_of_runs, score_difference
from results import Drawn

from skimcoat.models.capabilities import Outcome
from skimcoat.models.corpus import Corpus
from skimcoat.models.learners import get_learner
from skimcoat.models.learners.collins import CollinsModel
from skimcoat.models.learners.parsing import without_last_resort
from skimcoat.models.scoring import score, tallies
from skimcoat.models.structures import Record
from skimcoat.selection.measures import n_best_entropy

N_BEST, SAMPLE = 10, 1000
LIFT_TREES = 100
TABLE_6_1 = {100: (0.47, 0.45), 1000: (0.52, 0.54)}
"""By the number of training trees, the mean entropies of unparsable and of parsable sentences."""


def measure_lift(data: Data, model: str, seed: int) -> dict[str, np.ndarray]:
    """The test sentences' tallies, without relaxation and with it."""
    parser, strict, relaxed = _fit(data, model, _shuffled(data, seed)[:LIFT_TREES]), [], []
    for record in data.test:
        forest = parser.parse(record.sentence, relax=False)
        relaxed.append(parser.predict_after(record.sentence, forest))
        strict.append(relaxed[-1] if forest.outcome == Outcome.PARSED else None)
    gold = [record.label for record in data.test]
    return {
        "strict": tallies(data.task, gold, strict)[:, :2],
        "relaxed": tallies(data.task, gold, relaxed)[:, :2],
    }


def lift_claim(study: Drawn) -> Claim:
    strict, relaxed = (np.array([draw[name] for draw in study.draws]) for name in ("strict", "relaxed"))
    before, after = (float(score(each.sum(axis=(0, 1)))) for each in (strict, relaxed))
    parts = near({f"from {before:.1f} to {after:.1f}": (score_difference([relaxed], [strict]), 68 - 39)})
    return Claim(
        f"With {LIFT_TREES} trees, relaxation lifts F1 by 29 points, from 39 to 68", "§6.1", study.name, parts
    )


def measure_entropies(data: Data, model: str, seed: int) -> dict[str, np.ndarray]:
    """For each size of grammar, the entropies of the sentences that need relaxation and of those that do not.

    Up to half of the items are parsed, and no grammar is trained on those.
    """
    records, found = _shuffled(data, seed), {}
    sample = min(SAMPLE, len(records) // 2)
    for trees in TABLE_6_1:
        parser, entropies = _fit(data, model, records[sample:][:trees]), {"unparsable": [], "parsable": []}
        for record in records[:sample]:
            kind, forest = "parsable", parser.parse(record.sentence, relax=False)
            if forest.outcome != Outcome.PARSED:
                kind, forest = "unparsable", without_last_resort(parser.parse(record.sentence, relax=True))
            if forest.outcome == Outcome.PARSED:
                entropies[kind].append(n_best_entropy(forest, N_BEST))
        found |= {f"{kind} {trees}": np.array(values) for kind, values in entropies.items()}
    return found


def entropy_claim(study: Drawn) -> Claim:
    shares = " and ".join(
        f"{unparsable / parsable:.0%} with {trees:,} trees"
        for trees, (unparsable, parsable) in TABLE_6_1.items()
    )
    text = f"Entropy does not reveal unparsable sentences: their mean, as a share of the others', is {shares}"
    return Claim(text, "table 6.1", study.name, [_entropy_part(study, trees) for trees in TABLE_6_1])


def _entropy_part(study: Drawn, trees: int) -> Part:
    unparsable, parsable = (
        np.array([draw[f"{kind} {trees}"].mean() for draw in study.draws])
        for kind in ("unparsable", "parsable")
    )
    label = f"{trees:,} trees, {unparsable.mean():.2f} against {parsable.mean():.2f}"
    published = 100 * TABLE_6_1[trees][0] / TABLE_6_1[trees][1]
    [part] = near({label: (mean_of_runs(100 * unparsable / parsable), published)}, "{:.0f}%")
    return part


def _shuffled(data: Data, seed: int) -> list[Record]:
    return [data.train[index] for index in np.random.default_rng(seed).permutation(len(data.train))]


def _fit(data: Data, model: str, records: Sequence[Record]) -> CollinsModel:
    corpus = Corpus.of(record.sentence for record in records)
    return get_learner(data.task, model).fit(data.task, corpus, [record.label for record in records])
