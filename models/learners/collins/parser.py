"""Parsing one sentence: its tags, its punctuation, and searches that widen until one succeeds."""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skimcoat.models.capabilities import Constraints, Forest, Outcome, Variance
from skimcoat.models.corpus import Corpus
from skimcoat.models.kernels.arrays import Longs
from skimcoat.models.kernels.parser.chart import NONE, Chart, new_chart
from skimcoat.models.kernels.parser.cky import find_goal
from skimcoat.models.kernels.parser.coarse import Pcfg
from skimcoat.models.kernels.parser.grammar import Words
from skimcoat.models.kernels.parser.packed import Packed, pack
from skimcoat.models.kernels.parser.search import Limits, Mask, Settings
from skimcoat.models.kernels.parser.variance import Samples, arc_variances
from skimcoat.models.learners.collins import Collins
from skimcoat.models.learners.collins.counts import Counts
from skimcoat.models.learners.collins.estimates import Estimates
from skimcoat.models.learners.collins.forest import Leaves, PackedForest
from skimcoat.models.learners.collins.layout import Layout
from skimcoat.models.learners.collins.lexicon import Lexicon, Token
from skimcoat.models.learners.collins.preparation import TAG
from skimcoat.models.learners.collins.pruning import build_pcfg, masks, unmasked
from skimcoat.models.learners.collins.rules import read_rules
from skimcoat.models.learners.collins.unseen_events import unseen_events
from skimcoat.models.learners.function_tags import FunctionTagger
from skimcoat.models.learners.parsing import FixedForest, can_hold, given_tags, tagged_leaves
from skimcoat.models.learners.tagging import Tagger
from skimcoat.models.learners.tnt import TntModel
from skimcoat.models.structures import Sentence, Tree
from skimcoat.models.trees import nest

_PRUNING = 1e-3
"""The least posterior, by the PCFG, of what the first search tries."""
_CELL_BUDGET = 20_000
"""Over length^1.5, the most items of a kind in a cell. So every length has the same bound on its work."""
_GUESSES, _MIN_GUESS = 3, 0.01
_NO_CHANCE = 1e-12
_CRF_SHARPENING = 1
"""Added to the power of a CRF's marginals. It knows more about a new word than the grammar does."""
_LOOKED_AT = 10
"""How many of the best trees are searched for a proposed one's probability."""


class _Workspace(threading.local):
    @cached_property
    def chart(self) -> Chart:
        return new_chart()


_WORKSPACE = _Workspace()


class Reading(NamedTuple):
    """A sentence as the search takes it."""

    tokens: Sequence[Token]
    """Those of `layout.kept`."""
    guessed: Sequence[Token]
    """The same, with the tagger's guesses for the given tags that the grammar lacks."""
    layout: Layout
    leaves: Leaves


class Parser:
    def __init__(
        self,
        learner: Collins,
        counts: Counts,
        estimates: Estimates,
        tagger: Tagger,
        function_tagger: FunctionTagger,
    ) -> None:
        self._learner, self._rules = learner, read_rules(counts.rules)
        self._tagger, self._function_tagger = tagger, function_tagger
        self._sharpening = 0 if isinstance(tagger, TntModel) else _CRF_SHARPENING
        self._grammar, self._context_counts, self._evidence = estimates
        self._lexicon = Lexicon(counts, self._rules, self._evidence)
        self._symbols = counts.symbols
        self._names = [None if symbol.variant == TAG else symbol.name for symbol in self._symbols]
        self._pcfgs: dict[float, Pcfg] = {}

    def parse(self, sentence: Sentence, *, relax: bool, constraints: Constraints | None = None) -> Forest:
        return self._parse(sentence, constraints or Constraints(), relax, self._learner.smooth)

    def word_counts(self, corpus: Corpus) -> Longs:
        return self._tagger.word_counts(corpus)

    def prediction(self, forest: Forest) -> Tree | None:
        tree = self._decoded(forest)
        return tree and self._function_tagger.tag(tree)

    def propose(self, forest: Forest, count: int) -> list[tuple[Tree, float]]:
        """The first tree can be one that no derivation gives. Outside the best few, its probability is 0."""
        if (first := self._decoded(forest)) is None:
            return []
        best = dict(forest.best(count))
        if first not in best and count < _LOOKED_AT:
            best = dict(forest.best(_LOOKED_AT))
        found = [(first, best.pop(first, 0.0)), *best.items()]
        return [(self._function_tagger.tag(tree), chance) for tree, chance in found[:count]]

    def _decoded(self, forest: Forest) -> Tree | None:
        if self._learner.decode == "marginals" and isinstance(forest, PackedForest):
            return forest.decoded()
        return next((tree for tree, _ in forest.best(1)), None)

    def _parse(self, sentence: Sentence, constraints: Constraints, relax: bool, at_once: bool) -> Forest:
        """Relaxation waits for the search without it to fail, unless it is wanted `at_once`."""
        if len(sentence.tokens) > self._learner.max_length:
            return FixedForest(Outcome.TOO_LONG)
        if not sentence.tokens or not can_hold(constraints, len(sentence.tokens)):
            return FixedForest(Outcome.UNPARSABLE)
        reading = self._read(sentence, constraints)
        if reading.tokens and len(self._grammar.pairs):
            limits, free = reading.layout.limits(), not (constraints.required or constraints.forbidden)
            found = None if relax and at_once else self._search(reading.tokens, limits, 0.0, free)
            if found is None and relax:
                found = self._search(reading.guessed, limits, self._learner.unseen_probability, free)
            if found is not None:
                categories = self._grammar.traits["category"]
                return PackedForest(*found, reading.layout, reading.leaves, self._symbols, categories)
        if relax or not reading.tokens:
            return FixedForest(Outcome.PARSED, nest(reading.layout.brackets([]), reading.leaves.defaults))
        return FixedForest(Outcome.UNPARSABLE)

    def lacks(self, sentence: Sentence) -> list[str]:
        untagged = [
            f"the tag {tag}" if tag not in self._lexicon.tags else f"a rare word with the tag {tag}"
            for token in self._read(sentence, Constraints()).tokens
            if not self._lexicon.options(token, 0.0)
            for tag in list(token.tag_probs)[:1]
        ]
        forest = self._parse(sentence, Constraints(), relax=True, at_once=False)
        unseen = unseen_events(forest, self._grammar) if isinstance(forest, PackedForest) else ()
        return list(dict.fromkeys([*untagged, *unseen]))

    def variance(self, forest: Forest) -> Variance:
        if not isinstance(forest, PackedForest):
            return Variance(forest.outcome, 0)
        samples = Samples(self._context_counts, self._lexicon.tag_counts)
        total = forest.uses @ arc_variances(self._grammar, samples, forest.words, forest.packed)
        return Variance(forest.outcome, float(total))

    def _read(self, sentence: Sentence, constraints: Constraints) -> Reading:
        words, known, sets = sentence.tokens, self._lexicon.tags, self._rules.sets
        given = given_tags(sentence, constraints.tags)
        usable = [tag in known or tag in sets["aside"] or tag in sets["separators"] for tag in given]
        guesses = [{}] * len(words) if all(usable) else self._guess(words)
        tag_probs = [
            {tag: 1.0} if tag and fits else guess
            for tag, fits, guess in zip(given, usable, guesses, strict=True)
        ]
        likeliest = [next(iter(each)) for each in tag_probs]
        separators = [tag in sets["separators"] for tag in likeliest]
        aside = [tag in sets["aside"] or tag not in known for tag in likeliest]
        layout = Layout(aside, separators, constraints, self._names)
        tokens, guessed = [], []
        for at in layout.kept:
            fixed = separators[at] or bool(constraints.tags and constraints.tags[at] and usable[at])
            guessed.append(Token(words[at], {likeliest[at]: 1.0} if fixed else tag_probs[at], fixed))
            tag = given[at]
            tokens.append(Token(words[at], {tag: 1.0}, False) if tag and not usable[at] else guessed[-1])
        defaults = tagged_leaves(words, given, likeliest)
        return Reading(tokens, guessed, layout, Leaves(defaults, list(map(bool, given))))

    def _guess(self, words: tuple[str, ...]) -> list[Mapping[str, float]]:
        """Each token's likeliest tags, in that order."""
        tags, marginals, _ = self._tagger.posterior(Corpus.of([Sentence(words)]))
        # Between rounds, a CRF remembers the tags of trees that have been withdrawn.
        chances = np.maximum(marginals.toarray(), _NO_CHANCE) * [tag in self._lexicon.tags for tag in tags]
        ratios = chances / chances.max(axis=1, keepdims=True)
        weights = chances * ratios**self._sharpening
        likeliest = np.argsort(-chances, kind="stable")[:, :_GUESSES].tolist()
        return [
            {tags[tag]: float(weights[at, tag]) for tag in order if ratios[at, tag] >= _MIN_GUESS}
            for at, order in enumerate(likeliest)
        ]

    def _search(
        self, tokens: Sequence[Token], limits: Limits, epsilon: float, free: bool
    ) -> tuple[Packed, Words] | None:
        words = self._lexicon.words(tokens, epsilon)
        if words is None:
            return None
        beam = math.log(self._learner.beam) if self._learner.beam else math.inf
        settings, chart = Settings(beam, epsilon, int(_CELL_BUDGET / len(tokens) ** 1.5)), _WORKSPACE.chart
        for mask in self._masks(words, limits, epsilon, free):
            goal = find_goal(self._grammar, words, limits, mask, settings, chart)
            if goal != NONE:
                return pack(chart, self._grammar.traits, goal), words
        return None

    def _masks(self, words: Words, limits: Limits, epsilon: float, free: bool) -> Iterator[Mask]:
        """The last hides no parse. The PCFG knows nothing of constraints, so it is not used with them."""
        pruned = free and self._learner.beam
        if pruned:
            if epsilon not in self._pcfgs:
                self._pcfgs[epsilon] = build_pcfg(self._grammar, self._evidence, epsilon)
            yield from masks(self._pcfgs[epsilon], words, limits, (_PRUNING,) if epsilon else (_PRUNING, 0.0))
        if epsilon or not pruned:
            yield unmasked(self._grammar, len(words.starts) - 1)
