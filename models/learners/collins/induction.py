"""Rules for any label set, learned from the trees alone."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from skimcoat.models import trees
from skimcoat.models.learners.collins.preparation import CACHED_TREES, bare
from skimcoat.models.learners.collins.rules import ANY, Rules, penn_rules, read_rules
from skimcoat.models.structures import Tree
from skimcoat.models.tasks.tags import PENN

_QUOTES = frozenset("\"'`«»‘’‚“”„‹›「」『』")
_PENN_TAGS = frozenset(PENN.split())


class Expansion(NamedTuple):
    parent: str
    children: tuple[str, ...]
    """Categories and tags."""
    phrasal: tuple[bool, ...]


class Survey(NamedTuple):
    expansions: list[Expansion]
    """The top's is first."""
    tags: tuple[str, ...]
    marks: list[str]
    """The tags of the tokens that are all punctuation."""
    outer_marks: list[str]
    """Of those that are quotes or end the sentence."""
    functions: list[tuple[str, str, str]]
    """Parent, child and one of the child's function tags."""


@lru_cache(maxsize=CACHED_TREES)
def _survey(tree: Tree) -> Survey:
    expansions, functions = [], []
    for node in trees.nodes(bare(tree)):
        if node.children:
            parent = trees.category(node.label)
            children = tuple(trees.category(it.label) if it.children else it.label for it in node.children)
            expansions.append(Expansion(parent, children, tuple(bool(it.children) for it in node.children)))
            for name, child in zip(children, node.children, strict=True):
                functions += [
                    (parent, name, tag) for tag in trees.function_tags(child.label) if child.children
                ]
    leaves = trees.leaves(tree)
    marks = [leaf for leaf in leaves if _is_mark(leaf.word or "")]
    outer = [leaf.label for leaf in marks if leaf is leaves[-1] or _QUOTES.intersection(leaf.word or "")]
    return Survey(
        expansions, tuple(leaf.label for leaf in leaves), [it.label for it in marks], outer, functions
    )


def _is_mark(word: str) -> bool:
    return all(letter in _QUOTES or unicodedata.category(letter)[0] == "P" for letter in word)


def are_penn(labels: Sequence[Tree]) -> bool:
    """Other treebanks share names such as NP and PP, so nearly all phrases and tags must be Penn's."""
    surveys = list(map(_survey, labels))
    phrases = [each.parent in penn_rules().heads for it in surveys for each in it.expansions if each.parent]
    tags = [tag in _PENN_TAGS for it in surveys for tag in it.tags]
    return sum(phrases) >= 0.9 * len(phrases) and sum(tags) >= 0.8 * len(tags)


def learn_rules(labels: Sequence[Tree]) -> Rules:
    surveys = list(map(_survey, labels))
    tags = Counter(tag for survey in surveys for tag in survey.tags)
    written = Counter(each for survey in surveys for each in survey.expansions)
    aside, separators = _punctuation(surveys, tags, written)
    expansions = _without(written, aside | separators)
    conjunctions = _conjunctions(expansions, tags)
    heads = _head_lines(_without(expansions, conjunctions))
    headed = read_rules("\n".join(heads))
    base = _base(expansions)
    arguments = _arguments(expansions, headed, base | {""})
    sets = {
        "adjuncts": _adjuncts(surveys, arguments),
        "base": base,
        "verbs": _verbs(surveys, headed, tags) - aside - separators,
        "conjunctions": conjunctions,
        "separators": separators,
        "aside": aside,
    }
    sets = {f"arguments {parent}": children for parent, children in sorted(arguments.items())} | sets
    return read_rules("\n".join(heads + [f"{key} {' '.join(sorted(it))}" for key, it in sets.items() if it]))


def _above(counts: Mapping[str, int], share: float, totals: Mapping[str, int]) -> set[str]:
    return {name for name, count in counts.items() if count > share * totals[name]}


def _without(expansions: Counter[Expansion], tags: set[str]) -> Counter[Expansion]:
    kept: Counter[Expansion] = Counter()
    for (parent, children, phrasal), count in expansions.items():
        if rest := [pair for pair in zip(children, phrasal, strict=True) if pair[1] or pair[0] not in tags]:
            kept[Expansion(parent, *zip(*rest, strict=True))] += count
    return kept


def _punctuation(
    surveys: Iterable[Survey], tags: Counter[str], expansions: Counter[Expansion]
) -> tuple[set[str], set[str]]:
    """Marks that mostly open or close a phrase, as brackets do, are left to be ordinary words."""
    marks = _above(Counter(tag for survey in surveys for tag in survey.marks), 0.8, tags)
    aside = marks & _above(Counter(tag for survey in surveys for tag in survey.outer_marks), 0.5, tags)
    at_edge: Counter[str] = Counter()
    for expansion, count in expansions.items():
        for child in {expansion.children[0], expansion.children[-1]}:
            at_edge[child] += count
    return aside, marks - aside - _above(at_edge, 0.5, tags)


def _conjunctions(expansions: Counter[Expansion], tags: Counter[str]) -> set[str]:
    """Tags that often stand between two like siblings."""
    between: Counter[str] = Counter()
    for (_, children, phrasal), count in expansions.items():
        for index in range(1, len(children) - 1):
            if not phrasal[index] and children[index - 1] == children[index + 1] != children[index]:
                between[children[index]] += count
    return {tag for tag in _above(between, 0.4, tags) if between[tag] > max(2, tags.total() / 1000)}


def _head_lines(expansions: Counter[Expansion]) -> list[str]:
    by_parent: dict[str, Counter[Expansion]] = defaultdict(Counter)
    uses: Counter[str] = Counter()
    for expansion, count in expansions.items():
        by_parent[expansion.parent][expansion] = count
        for child in set(expansion.children):
            uses[child] += count
    lines = [f"head {ANY} left"]
    for parent in sorted(by_parent.keys() - {"", ANY}):
        lines += [f"head {parent} {search}" for search in _cover(parent, by_parent[parent], uses)]
    return lines


def _cover(parent: str, expansions: Counter[Expansion], uses: Counter[str]) -> Iterable[str]:
    """A head is a child that its parent nearly always has, and that seldom has another parent.

    So take, again and again, the label that best accounts for the phrases that have no head yet.
    """
    holders: dict[str, list[Expansion]] = defaultdict(list)
    for expansion in expansions:
        for child in set(expansion.children):
            holders[child].append(expansion)
    headless = {child: sum(map(expansions.__getitem__, holders[child])) for child in sorted(holders)}
    phrases = {child for it in expansions for child in compress(it.children, it.phrasal)}
    left = dict(expansions)
    while left:
        head = max(headless, key=lambda child: headless[child] * (headless[child] / uses[child]) ** 3)
        if head in phrases and 2 * headless.get(parent, 0) > headless[head]:
            head = parent  # These phrases are mostly adjunctions, as in (NP NP PP).
        lean = 0
        for expansion in holders[head]:
            count, children = left.pop(expansion, 0), expansion.children
            for child in set(children):
                headless[child] -= count
            if not expansion.phrasal[children.index(head)]:
                lean += count * ((children[-1] == head) - (children[0] == head))
        yield f"{'right' if lean > 0 else 'left'} {head}"


def _base(expansions: Counter[Expansion]) -> set[str]:
    """The category that most often holds only words, of those that often hold themselves too."""
    totals: Counter[str] = Counter()
    flat: Counter[str] = Counter()
    nested: Counter[str] = Counter()
    for (parent, children, phrasal), count in expansions.items():
        totals[parent] += count
        flat[parent] += count * (not any(phrasal))
        nested[parent] += count * (parent in children)
    candidates = sorted(_above(nested, 0.03, totals) & _above(flat, 0.4, totals))
    return {max(candidates, key=flat.__getitem__)} if candidates else set()


def _arguments(expansions: Counter[Expansion], rules: Rules, barred: set[str]) -> dict[str, set[str]]:
    """Phrases that a parent often has beside its head, and seldom twice."""
    totals: Counter[str] = Counter()
    once: Counter[tuple[str, str]] = Counter()
    twice: Counter[tuple[str, str]] = Counter()
    for (parent, children, phrasal), count in expansions.items():
        head = rules.head(parent, children)
        others = Counter(child for index, child in enumerate(children) if phrasal[index] and index != head)
        totals[parent] += count
        for child, times in others.items():
            (once if times == 1 else twice)[parent, child] += count
    arguments = defaultdict(set)
    for (parent, child), count in once.items():
        if parent not in barred and count > max(0.08 * totals[parent], 10 * twice[parent, child], 2):
            arguments[parent].add(child)
    return arguments


def _adjuncts(surveys: Iterable[Survey], arguments: Mapping[str, set[str]]) -> set[str]:
    """Function tags that are mostly on phrases which are no arguments."""
    functions = [each for survey in surveys for each in survey.functions]
    elsewhere = Counter(tag for parent, child, tag in functions if child not in arguments.get(parent, ()))
    return _above(elsewhere, 0.6, Counter(tag for _, _, tag in functions))


def _verbs(surveys: Iterable[Survey], rules: Rules, tags: Counter[str]) -> set[str]:
    """Tags that often head a whole sentence."""
    heading: Counter[str] = Counter()
    for survey in surveys:
        wanted = None
        for parent, children, phrasal in survey.expansions:
            if wanted in (None, parent):
                head = rules.head(parent, children)
                wanted = children[head]
                if not phrasal[head]:
                    heading[wanted] += 1
                    break
    return _above(heading, 0.1, tags)
