"""From a treebank's tree to the one that the model generates (Bikel 2004, §4)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skimcoat.models import trees
from skimcoat.models.learners.collins.rules import Rules
from skimcoat.models.structures import Tree
from skimcoat.models.trees.notation import OUTER

CACHED_TREES = 20_000
"""What is worked out from a tree is kept for this many, so that training again only counts."""
TAG, BASE, SUBJECTLESS, PLAIN = VARIANTS = ("tag", "base", "subjectless", "plain")
_MAX_ARGUMENTS = 4


class Symbol(NamedTuple):
    """A label of the grammar. A base NP is Collins' NPB, and a subjectless S his SG."""

    name: str
    variant: str


@dataclass(slots=True)
class Node:
    name: str
    variant: str
    children: Sequence["Node"] = ()
    word: str = ""
    functions: Sequence[str] = ()
    head: int = 0
    arguments: list[int] = field(default_factory=list)
    """Indices among the children."""
    possessive: bool = False
    holds_base: bool = False
    """It is or holds a phrase of a base category, other than a possessive one."""


def bare(tree: Tree) -> Tree:
    """With no silent leaves, and with an unlabelled phrase only where the top needs one."""
    tops = _spliced(tree)
    while len(tops) == 1 and tops[0].children and tops[0].label in OUTER:
        tops = list(tops[0].children)
    return trees.rooted(tops)


def _spliced(tree: Tree) -> list[Tree]:
    if tree.word is not None:
        return [] if tree.silent else [tree]
    children = [each for child in tree.children for each in _spliced(child)]
    return [Tree(tree.label, tuple(children))] if tree.label and children else children


def prepare(tree: Tree, rules: Rules) -> Node | None:
    """None for a tree of nothing but punctuation."""
    top = next((node for node in _raised(bare(tree), rules) if node.children), None)
    if top is None:
        return None
    if not top.name and len(top.children) == 1 and top.children[0].children:
        top = top.children[0]
    return _wrapped(top)


def _raised(tree: Tree, rules: Rules) -> list[Node]:
    """The node, between the separators that were at its edges."""
    if tree.word is not None:
        return [] if tree.label in rules.sets["aside"] else [Node(tree.label, TAG, word=tree.word)]
    children = [node for child in tree.children for node in _raised(child, rules)]
    inner = [index for index, child in enumerate(children) if not _is_tag(child, rules, "separators")]
    if not inner:
        return children
    start, end = inner[0], inner[-1] + 1
    return [*children[:start], _phrase(tree.label, children[start:end], rules), *children[end:]]


def _is_tag(node: Node, rules: Rules, kind: str) -> bool:
    return node.variant == TAG and node.name in rules.sets[kind]


def _phrase(label: str, children: list[Node], rules: Rules) -> Node:
    name, functions = trees.category(label), trees.function_tags(label)
    if len(children) == 1 and children[0].children and children[0].name == name:
        children[0].functions = functions
        return children[0]
    node = Node(name, PLAIN, children, functions=functions)
    node.head = rules.head(name, [child.name for child in children])
    node.holds_base = any(child.holds_base for child in children)
    if name in rules.sets["base"]:
        node.variant = PLAIN if node.holds_base else BASE
        node.possessive = _is_tag(children[-1], rules, "possessives")
        node.holds_base |= not node.possessive
    if node.variant != BASE:
        _relate(node, rules)
    return node


def _relate(node: Node, rules: Rules) -> None:
    """Settle the head, the arguments and the variant of a phrase that is not a base phrase."""
    children = node.children
    words = [index for index, child in enumerate(children) if not _is_tag(child, rules, "separators")]
    joints = [at for at in range(1, len(words) - 1) if _is_tag(children[words[at]], rules, "conjunctions")]
    head = words.index(node.head) if node.head in words else 0
    coordinated = any(joint > head or joint == head - 1 for joint in joints)
    node.head = words[head - 2 if head - 1 in joints else head]
    heads_itself = children[node.head].name == node.name and not coordinated
    node.children = [
        child if index == node.head and heads_itself else _wrapped(child)
        for index, child in enumerate(children)
    ]
    if not coordinated:
        node.arguments = _arguments(node, rules)[:_MAX_ARGUMENTS]
    has_subject = bool(node.arguments) and node.arguments[0] < node.head
    if node.name in rules.sets["clauses"] and not has_subject:
        first = children[node.head]
        if first.name in rules.sets["predicates"] or first.variant == SUBJECTLESS:
            node.variant = SUBJECTLESS


def _wrapped(node: Node) -> Node:
    if node.variant != BASE:
        return node
    return Node(node.name, PLAIN, [node], functions=node.functions, holds_base=node.holds_base)


def _arguments(node: Node, rules: Rules) -> list[int]:
    phrases = [index for index, child in enumerate(node.children) if child.children and index != node.head]
    if node.name in rules.sets["first-argument"]:
        return [index for index in phrases if index > node.head][:1]
    wanted, adjuncts = rules.arguments.get(node.name, ()), rules.sets["adjuncts"]
    return [
        index
        for index in phrases
        if node.children[index].name in wanted and adjuncts.isdisjoint(node.children[index].functions)
    ]
