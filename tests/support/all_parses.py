"""Collins' Model 2 by brute force: every lexicalised tree of a sentence, with its probability."""

from collections import Counter, defaultdict
from functools import cache
from itertools import combinations, pairwise, product
from math import prod
from typing import NamedTuple

from skimcoat.models import trees
from skimcoat.models.learners.collins.lexicon import FREQUENT, OTHER_TAG
from skimcoat.models.learners.collins.preparation import prepare
from skimcoat.models.structures import Tree

STOP, UNKNOWN = object(), object()


class Part(NamedTuple):
    label: tuple[str, str]
    tag: str
    word: object
    has_verb: bool
    chance: float = 1.0
    tree: Tree | None = None
    variance: float = 0.0


class Enumerator:
    def __init__(self, labels, rules, order):
        """`order` lists the phrase labels so that unary rules rise."""
        self.rules, self.order, self.seen = rules, list(order), defaultdict(Counter)
        self.derivations = cache(self._derivations)
        self.analyses, self.daughters = cache(self._analyses), defaultdict(set)
        leaves = [leaf for tree in labels for leaf in trees.leaves(tree)]
        self.frequency = Counter(leaf.word for leaf in leaves)
        self.tags = {word: {it.label for it in leaves if it.word == word} for word in self.frequency}
        for tree in labels:
            self._count(self._root_events(self._learn(prepare(tree, rules))))

    def _leaf(self, tag, word):
        form = word if self.frequency[word] >= FREQUENT else UNKNOWN
        return Part((tag, "tag"), tag, form, tag in self.rules.sets["verbs"])

    def _learn(self, node):
        if not node.children:
            return self._leaf(node.name, node.word)
        label, children = (node.name, node.variant), [self._learn(child) for child in node.children]
        self._count(self._events(label, children, node.head, node.arguments))
        self.daughters[label].update(child.label for child in children)
        return self._parent(label, children, node.head)

    def _parent(self, label, children, head):
        has_verb = label[1] != "base" and any(child.has_verb for child in children)
        return Part(label, children[head].tag, children[head].word, has_verb)

    def _root_events(self, top):
        yield (top.label, top.tag), [("root",)]
        yield top.word, [("word", top.tag), ("root word", top.label, top.tag)]

    def _events(self, label, children, head, arguments):
        """Outcomes, each with its contexts, coarsest first."""

        def levels(part, *context):
            return [context, (*context, part.tag), (*context, part.tag, part.word)]

        yield children[head].label, levels(children[head], "head", label)
        for side, places in (("right", range(head + 1, len(children))), ("left", range(head - 1, -1, -1))):
            frame = sorted(children[place].label[0] for place in places if place in arguments)
            yield tuple(frame), levels(children[head], "frame", label, children[head].label, side)
            anchor, verb, previous = children[head], False, None
            for place in [*places, None]:
                contexts = levels(anchor, "modifier", label, anchor.label, side, verb, previous, tuple(frame))
                if place is None:
                    yield STOP, contexts
                    break
                child = children[place]
                outcome = child.label, place in arguments, child.tag
                yield outcome, contexts
                yield child.word, [("word", child.tag), *((outcome, *each) for each in contexts[1:])]
                if place in arguments:
                    frame.remove(child.label[0])
                if label[1] == "base":
                    anchor = child
                else:
                    kinds = [
                        it for it in ("conjunctions", "separators") if child.label[0] in self.rules.sets[it]
                    ]
                    verb, previous = verb or child.has_verb, tuple(kinds)

    def _count(self, events):
        for outcome, contexts in events:
            for context in contexts:
                self.seen[context][outcome] += 1

    def _weigh(self, events):
        """The product of the events' probabilities, and the sum of their sampling variances."""
        product_, variance = 1.0, 0.0
        for outcome, contexts in events:
            chance = 0.0
            for level, context in enumerate(contexts):
                if seen := self.seen.get(context):
                    total, fudge = seen.total(), 5 if context[0] == "frame" else 5 * len(seen)
                    weight = total / (total + fudge) if level else 1
                    chance = weight * seen[outcome] / total + (1 - weight) * chance
            if not chance:
                return 0.0, 0.0
            product_ *= chance
            variance += chance * (1 - chance) / total
        return product_, variance

    def _analyses(self, children):
        """Each label, head and choice of arguments that these children can have, with its probability."""
        phrasal = [place for place, child in enumerate(children) if child.label[1] != "tag"]
        found = []
        for label, head in product(self.order, range(len(children))):
            if not self.daughters[label].issuperset(child.label for child in children):
                continue  # Only to save time: such a phrase has no probability.
            others = [place for place in phrasal if place != head]
            for arguments in (it for size in range(len(others) + 1) for it in combinations(others, size)):
                chance, variance = self._weigh(self._events(label, children, head, arguments))
                if chance:
                    found.append(
                        self._parent(label, children, head)._replace(chance=chance, variance=variance)
                    )
        return found

    def _phrases(self, children):
        for parent in self.analyses(tuple(Part(*child[:4]) for child in children)):
            name = parent.label[0]
            wraps = [child.label for child in children] == [(name, "base")]
            tree = children[0].tree if wraps else Tree(name, tuple(child.tree for child in children))
            parts = (parent, *children)
            yield Part(*parent[:4], prod(it.chance for it in parts), tree, sum(it.variance for it in parts))

    def _may_rise(self, child, parent):
        lower = child[1] == "tag" or self.order.index(child) < self.order.index(parent)
        return lower and (child[0] != parent[0] or child[1] == "base")

    def parses(self, sentence):
        """A tree and a probability for each derivation."""
        return [(top.tree, top.chance) for top in self.derivations(sentence)]

    def _derivations(self, sentence):
        """The sentence has tags, and nothing to set aside."""

        @cache
        def over(start, end):
            found = []
            if end - start == 1:
                word, given = sentence.tokens[start], sentence.tags[start]
                for tag in self.tags.get(word, set()) | (
                    {given} if self.frequency[word] < FREQUENT else set()
                ):
                    weight = 1.0 if tag == given else OTHER_TAG
                    found.append(self._leaf(tag, word)._replace(chance=weight, tree=Tree(given, (), word)))
            for size in range(1, end - start):
                for cuts in combinations(range(start + 1, end), size):
                    for children in product(*(over(*span) for span in pairwise((start, *cuts, end)))):
                        found += self._phrases(children)
            for child in found:  # The list grows as parents are found.
                found += [it for it in self._phrases([child]) if self._may_rise(child.label, it.label)]
            return found

        tops = [(top, *self._weigh(self._root_events(top))) for top in over(0, len(sentence.tokens))]
        return [
            top._replace(chance=top.chance * chance, variance=top.variance + variance)
            for top, chance, variance in tops
            if chance
        ]
