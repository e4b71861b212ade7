"""The attachment decisions in a tree, found as Ratnaparkhi, Reynar and Roukos (1994) found theirs.

Phrases are known by the categories NP and PP, and words by how their tags start in the Penn Treebank,
the Penn historical corpora and Universal Dependencies.
"""

import re
from collections.abc import Iterator, Sequence

from skimcoat.models.structures import Quad, Tree
from skimcoat.models.trees import category, function_tags, nodes, without_silent

_VERB = re.compile("V|AUX|(BE|BA|HV|HA|DO|DA|RD|RA)")
_NOUN = re.compile("N(?!EG|UM)|PROPN")
_PREPOSITION = re.compile("IN|TO|P|ADP|PREP|APPR|VBG|VBN")
_NOT_A_HEAD = re.compile(r"POS$|PUNCT|-.RB-|[^\w$#]")
_NOT_OBJECTS = frozenset({"SBJ", "TMP", "ADV", "VOC", "LFD"})


def quadruples(tree: Tree) -> Iterator[tuple[Quad, bool]]:
    """Each verb, its object and the PP right after that, with whether the PP is the noun's."""
    for phrase in nodes(without_silent(tree)):
        verb = None
        for index, child in enumerate(phrase.children):
            if child.word is not None and _VERB.match(child.label):
                verb = child.word
            elif verb and _is(child, "NP") and _is_clause(phrase) and _is_object(child):
                yield from _decision(verb, child, phrase.children[index + 1 : index + 2])


def _decision(verb: str, target: Tree, following: Sequence[Tree]) -> Iterator[tuple[Quad, bool]]:
    inside = _first_modifier(target)
    noun_phrase, modifier = inside or (target, following[0] if following else None)
    if modifier is None or not _is(modifier, "PP"):
        return
    noun, ending = _head(noun_phrase), _preposition_and_object(modifier)
    if noun and ending:
        yield Quad(verb, noun, *ending), inside is not None


def _first_modifier(phrase: Tree) -> tuple[Tree, Tree] | None:
    """What comes before the first PP on an NP's left edge, and that PP."""
    first = phrase.children[0]
    if _is(first, "NP") and (deeper := _first_modifier(first)):
        return deeper
    for index, child in enumerate(phrase.children):
        if index and _is(child, "PP"):
            return Tree(phrase.label, phrase.children[:index]), child
    return None


def _preposition_and_object(phrase: Tree) -> tuple[str, str] | None:
    preposition = None
    for child in phrase.children:
        if child.word is not None and _PREPOSITION.fullmatch(category(child.label)):
            preposition = child.word
        elif preposition and _is(child, "NP") and (head := _head(child)):
            return preposition, head
    return None


def _head(phrase: Tree) -> str | None:
    """The last noun of the NP itself, or else the head of its first NP, or else its last word."""
    own = [child for child in phrase.children if child.word and not _NOT_A_HEAD.match(child.label)]
    if nouns := [leaf for leaf in own if _NOUN.match(leaf.label)]:
        return nouns[-1].word
    inner = [child for child in phrase.children if _is(child, "NP", "NX", "QP")]
    plain = [child for child in inner if not function_tags(child.label)]
    if own and not plain:
        return own[-1].word
    return _head((plain or inner)[0]) if inner else None


def _is(node: Tree, *categories: str) -> bool:
    return node.word is None and category(node.label) in categories


def _is_clause(phrase: Tree) -> bool:
    """Some treebanks have no VP, and put the verb and its object straight under the clause."""
    return _is(phrase, "VP", "IP", "S", "SENT")


def _is_object(phrase: Tree) -> bool:
    return _NOT_OBJECTS.isdisjoint(function_tags(phrase.label))
