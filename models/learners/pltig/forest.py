"""A sentence's binary trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from skimcoat.models import trees
from skimcoat.models.capabilities import Outcome
from skimcoat.models.kernels.arrays import Floats, Ints
from skimcoat.models.kernels.insertion.cells import Cells
from skimcoat.models.learners.pltig import charts
from skimcoat.models.learners.pltig.charts import Allowed, Inside, Range, all_cells, cells_of, uncrossing
from skimcoat.models.learners.pltig.grammar import SITES, Grammar
from skimcoat.models.structures import Constituent, Tree

_TIE = 1e-9
_MIN_MARGINAL = 1e-12


class _Branch(NamedTuple):
    """The trees within some spans: the best of them, and the bracket that leads to the second best."""

    allowed: Allowed
    brackets: list[Range]
    log_weight: float
    rival: Range
    rival_log_weight: float


@dataclass(frozen=True, eq=False)
class BinaryForest:
    """Entropy and count are over derivations: trees with their anchors and sites.

    Several can show as one tree, which `best` lists once, with the probability of the likeliest.
    """

    grammar: Grammar
    anchors: Ints
    leaves: Sequence[Tree]
    allowed: Allowed | None = None
    """None allows every span."""
    required: Sequence[Constituent] = ()
    """What `allowed` ensures. Trees show these with their categories."""
    outcome: Outcome = Outcome.PARSED

    @cached_property
    def _cells(self) -> Cells:
        return all_cells(len(self.anchors)) if self.allowed is None else cells_of(self.allowed)

    @cached_property
    def _weights(self) -> Floats:
        return self._entries(self.grammar.chances)

    def _entries(self, table: Floats) -> Floats:
        return charts.entries(table, self.anchors, self.grammar.sides)

    def _chart(self, cells: Cells, *, best: bool = False) -> Inside:
        return Inside(self.grammar.sides, self._weights, cells, best=best)

    @cached_property
    def inside(self) -> Inside:
        return self._chart(self._cells)

    @cached_property
    def _outside(self) -> charts.Outside:
        return self.inside.outside()

    def _expected(self, table: Floats) -> float:
        """The sum of a table's entries over a derivation's steps."""
        return float((self._outside.uses * self._entries(table)).sum())

    @property
    def entropy(self) -> float:
        return max(self.inside.log_weight - self._expected(self.grammar.log_chances), 0.0)

    @property
    def variance(self) -> float:
        return self._expected(self.grammar.variances)

    @property
    def log_count(self) -> float:
        if self.allowed is None:
            return _free_log_count(self.grammar.sites, len(self.anchors))
        return Inside(self.grammar.sides, np.ones(self._weights.shape), self._cells).log_weight

    def marginals(self) -> dict[Constituent, float]:
        shares = self._outside.shares
        shown = shares > _MIN_MARGINAL
        found = {
            Constituent(start, end, ""): min(share, 1.0)
            for (start, end), share in zip(np.argwhere(shown).tolist(), shares[shown].tolist(), strict=True)
        }
        return found | dict.fromkeys(self.required, 1.0)

    def constrained(self, required: Sequence[Constituent], forbidden: Sequence[Constituent]) -> Self:
        """Phrases have no categories here, so forbidding one forbids its span, unless that is required."""
        length, spans = len(self.anchors), {each[:2] for each in required}
        allowed = uncrossing(length, spans)
        for span in {each[:2] for each in forbidden} - spans - {(0, length)}:
            allowed[span] = False
        named = [each for each in dict.fromkeys(required) if each.category]
        unnamed = (Constituent(*span, "") for span in spans - {(0, length), *(each[:2] for each in named)})
        return replace(self, allowed=allowed, required=[*named, *unnamed])

    def chance_per_bracket(self, tree: Tree) -> float:
        """The probability of all the tree's brackets together, as a geometric mean over them.

        Single words and the whole sentence go without saying. A tree with no other bracket says nothing.
        """
        length = len(self.anchors)
        spans = {(start, end) for start, end, _ in trees.constituents(tree) if 1 < end - start < length}
        if not spans:
            return float(length < 3)
        within = self._chart(cells_of(self._allowed & uncrossing(length, spans)))
        return float(np.exp(min(within.log_weight - self.inside.log_weight, 0) / len(spans)))

    @property
    def _allowed(self) -> Allowed:
        return uncrossing(len(self.anchors), ()) if self.allowed is None else self.allowed

    @cached_property
    def _viterbi(self) -> Inside:
        return self._chart(self._cells, best=True)

    @property
    def tree(self) -> Tree:
        """The likeliest, which takes no sum to find."""
        return self._tree(self._viterbi.brackets())

    def best(self, count: int) -> list[tuple[Tree, float]]:
        return [
            (self._tree(brackets), min(float(np.exp(log_weight - self.inside.log_weight)), 1.0))
            for brackets, log_weight in islice(self._ranked(count), count)
        ]

    def _ranked(self, count: int) -> Iterator[tuple[list[Range], float]]:
        """Best max-marginal first (Yanover and Weiss 2003): a rival bracket splits its branch in two."""
        first = self._viterbi.brackets()
        yield first, self._viterbi.log_weight
        branches = [self._branch(self._contenders(count), first)]
        while (branch := max(branches, key=lambda each: each.rival_log_weight)).rival_log_weight > -np.inf:
            branches = [each for each in branches if each is not branch]
            having = self._branch(branch.allowed & uncrossing(len(self.anchors), [branch.rival]), None)
            yield having.brackets, having.log_weight
            branch.allowed[branch.rival] = False
            branches += [having, self._branch(branch.allowed, branch.brackets)]

    def _contenders(self, count: int) -> Allowed:
        """Different shares are those of different trees, so the best trees have no span with a lower one."""
        shares = self._viterbi.outside().shares
        ordered = np.sort(shares[shares > 0])[::-1]
        lower = ordered[1:][ordered[1:] < ordered[:-1] * (1 - _TIE)]
        least = lower[count - 2] * (1 - _TIE) if len(lower) > count - 2 else 0
        allowed = self._allowed & (shares >= least)
        allowed[0, -1] = True
        return allowed

    def _branch(self, allowed: Allowed, best: list[Range] | None) -> _Branch:
        """`best` is given where it is known, since a tie could bring up another."""
        viterbi = self._chart(cells_of(allowed), best=True)
        brackets, shares = viterbi.brackets() if best is None else best, viterbi.outside().shares
        for bracket in brackets:
            shares[bracket] = 0
        start, end = divmod(int(shares.argmax()), len(shares))
        loss = np.log(shares[start, end]) if shares.any() else -np.inf
        return _Branch(allowed, brackets, viterbi.log_weight, (start, end), viterbi.log_weight + loss)

    def _tree(self, brackets: Sequence[Range]) -> Tree:
        named = {each[:2] for each in self.required}
        unnamed = (Constituent(*each, "") for each in brackets if each not in named)
        return trees.nest([*self.required, *unnamed], self.leaves)


@lru_cache(maxsize=1024)
def _free_log_count(sites: str, length: int) -> float:
    """Smoothing leaves no chance at zero, so the tags make no difference."""
    sides = np.array(SITES[sites], np.int32)
    return Inside(sides, np.ones((len(sides) + 1, length + 1, 2 * length)), all_cells(length)).log_weight
