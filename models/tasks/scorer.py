"""The part of a task that says what a label costs and how good a prediction is."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from skimcoat.models.scoring import f1_metrics, percent
from skimcoat.models.structures import Label, Unit
from skimcoat.models.tasks.codec import Codec


class Pair(NamedTuple):
    """The two names over the same tokens. None where one side has nothing."""

    start: int
    end: int
    gold: str | None
    predicted: str | None


def edits_between(found: Iterable[Unit], wanted: Iterable[Unit]) -> int:
    """A spare unit and a missing one over the same tokens are one edit."""
    has, needs = Counter(found), Counter(wanted)
    spare, missing = (Counter(unit[:2] for unit in each.elements()) for each in (has - needs, needs - has))
    return (spare | missing).total()


class Scorer:
    """F1 over units, at the cost of reading the tokens."""

    name = "F1"
    cost_unit = "tokens"
    counted = "units"
    """What `metrics` calls the gold units."""
    plateau = 0.0
    """How far below the score on all the data a study's reference lies, where curves end flat."""
    further_scores: Sequence[tuple[str, str]] = ()
    """The key in `metrics` and the title of each percentage that pages show beside the score."""
    matrix_note = "“Nothing” means that one side has no label over exactly those tokens."
    model_note = ""
    """For the Coverage page, on what the model leaves unlearned."""
    events_note = ""
    """Likewise, on how to read the missing and infrequent events."""
    card_note = ""
    """For a release's card, in Markdown, on how to read the labels and the score."""
    kept_note = (
        "The model scores {score} on the evaluation set, which is labelled blind: "
        "someone who keeps much more than that may be trusting it too far. "
        "If suggestions come from a source, compare with its score instead."
    )

    def __init__(self, codec: Codec) -> None:
        self.codec = codec

    def cost(self, label: Label, tokens: Sequence[str]) -> int:
        return len(tokens)

    def corrections(self, label: Label, suggested: Label | None) -> int:
        """The units to add, remove or rename, on the way from a suggestion, or from none, to the label."""
        units = self.codec.exact_units
        if suggested is None:
            return len(units(label))
        return 0 if suggested == label else edits_between(units(suggested), units(label))

    def tally(self, gold: Label, predicted: Label | None) -> tuple[int, ...]:
        """Counts that add up over items. The score is the first total as a percentage of the second."""
        wanted, found = self.codec.units(gold), [] if predicted is None else self.codec.units(predicted)
        return 2 * len(set(wanted).intersection(found)), len(wanted) + len(found), len(wanted)

    def metrics(self, totals: Sequence[int]) -> dict[str, float]:
        """The task's figures, besides the score, from summed tallies."""
        twice_right, both, gold = totals
        return f1_metrics(twice_right, both, gold) | {self.counted: gold}

    def pooled_metrics(self, gold: Sequence[Label], predicted: Sequence[Label | None]) -> dict[str, float]:
        """Further figures, which do not follow from summed tallies."""
        return {}

    def pairs(self, gold: Label, predicted: Label | None) -> Iterator[Pair]:
        """Equal names pair first, and the rest from the innermost, so that no tag pairs with a phrase."""
        sides = self.codec.units(gold), [] if predicted is None else self.judged_units(gold, predicted)
        by_span: dict[tuple[int, int], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, units in enumerate(sides):
            for unit in reversed(units):
                by_span[unit[:2]][side].append(unit.name)
        for (start, end), (wanted, found) in sorted(by_span.items()):
            missed = []
            for name in wanted:
                if name in found:
                    found.remove(name)
                    yield Pair(start, end, name, name)
                else:
                    missed.append(name)
            for names in zip_longest(missed, found):
                yield Pair(start, end, *names)

    def judged_units(self, gold: Label, predicted: Label) -> list[Unit]:
        """A prediction's units, as far as the gold label can judge them."""
        return self.codec.units(predicted)

    def kind(self, name: str) -> str:
        """Names of different kinds never pair, so each kind has a confusion matrix under this title."""
        return ""

    def axes(self, names: Iterable[str]) -> list[str | None]:
        """The rows and columns of a confusion matrix over these names. None stands for nothing."""
        return [*names, None]

    def learned_names(self, label_set: Sequence[str]) -> Sequence[str]:
        """The names that a model is expected to predict."""
        return label_set


class Accuracy(Scorer):
    """For labels whose units always cover the same tokens, and differ only in their names."""

    name = "accuracy"
    matrix_note = ""

    def tally(self, gold: Label, predicted: Label | None) -> tuple[int, ...]:
        twice_right, _, units = super().tally(gold, predicted)
        return twice_right // 2, units

    def metrics(self, totals: Sequence[int]) -> dict[str, float]:
        return {"accuracy": percent(*totals)}

    def axes(self, names: Iterable[str]) -> list[str | None]:
        return [*names]
