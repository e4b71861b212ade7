"""Trees, their strings, and the brackets task's labels and label sets."""

import pickle
import random
from contextlib import suppress

import pytest

from skimcoat.models import trees
from skimcoat.models.errors import InputError
from skimcoat.models.formats.penn import Penn
from skimcoat.models.structures import Record, Tree
from skimcoat.models.tasks import TASKS
from skimcoat.models.trees import spelling
from skimcoat.models.trees.notation import read_tree, stands_alone

TASK = TASKS["brackets"]
TOKENS = ("Birds", "like", "singing")
TREE = "(S (NP-SBJ-1 (NNS Birds)) (VP (VBP like) (S (NP-SBJ (-NONE- *-1)) (VP (VBG singing)))))"


@pytest.mark.parametrize(
    ("label", "category", "function_tags"),
    [
        ("NP-SBJ-1", "NP", ("SBJ",)),
        ("NP=2", "NP", ()),
        ("PP-LOC-CLR=3", "PP", ("LOC", "CLR")),
        ("NP-OB1", "NP", ("OB1",)),
        ("-NONE-", "-NONE-", ()),
        ("-LRB-", "-LRB-", ()),
        ("", "", ()),
    ],
)
def test_the_parts_of_a_label(label, category, function_tags):
    assert (trees.category(label), trees.function_tags(label)) == (category, function_tags)


def test_silent_leaves_are_kept_but_hold_no_tokens():
    tree = TASK.codec.read(TREE, TOKENS)
    assert TASK.codec.write(tree) == TREE
    assert trees.words(tree) == TOKENS
    assert trees.without_silent(tree) == read_tree(TREE.replace("(NP-SBJ (-NONE- *-1))", ""))
    assert trees.constituents(tree) == [(0, 3, "S"), (0, 1, "NP"), (1, 3, "VP"), (2, 3, "S"), (2, 3, "VP")]
    assert TASK.scorer.cost(tree, TOKENS) == 5
    assert set(TASK.codec.names(tree)) == {"S", "NP", "VP", "/NNS", "/VBP", "/VBG"}


@pytest.mark.parametrize("shape", ["( {} )", "({})", "(ROOT {})", "(TOP\r\n\t{})\n", "( (ROOT {}))"])
def test_an_outer_bracket_makes_no_difference(shape):
    assert TASK.codec.read(shape.format(TREE), TOKENS) == TASK.codec.read(TREE, TOKENS)


def test_an_outer_bracket_over_several_children_is_read():
    tree = TASK.codec.read("( (NP (N a)) (VP (V b)))", ("a", "b"))
    assert tree.label == ""
    assert trees.constituents(tree) == [(0, 1, "NP"), (1, 2, "VP")]
    assert TASK.codec.read("(N a)", ("a",)) == Tree("", (Tree("N", word="a"),))


def test_unlabelled_phrases_are_units_but_no_names():
    text = "( ( (D a) (N b)) (VP (V c) ( (N d))))"
    tree = TASK.codec.read(text, tuple("abcd"))
    assert TASK.codec.write(tree) == text
    assert trees.constituents(tree) == [(0, 2, ""), (2, 4, "VP"), (3, 4, "")]
    assert TASK.scorer.cost(tree, "abcd") == 3
    assert set(TASK.codec.names(tree)) == {"VP", "/D", "/N", "/V"}
    assert TASK.codec.from_units(TASK.codec.exact_units(tree), "abcd") == tree
    assert TASK.codec.renamed(tree, {TASK.codec.units(tree)[0]: "NP"}) == read_tree(
        text.replace("( (D", "(NP (D")
    )
    with pytest.raises(InputError, match="The phrase 'a b' has no label"):
        TASK.codec.check_complete(tree)


@pytest.mark.parametrize(
    ("leaf", "token"),
    [
        ("-LRB-", "("),
        ("-LRB-", "-LRB-"),
        ("-LCB-", "{"),
        ("f-LRB-x-RRB-", "f(x)"),
        ("1\\/2", "1\\/2"),
        ("1\\/2", "1/2"),
        ("New_York", "New York"),
        ("New-U+0020-York", "New York"),
        ("*", "*"),
        ("0", "0"),
        ("*T*", "*T*"),
    ],
)
def test_a_leaf_is_its_token_however_a_treebank_spells_it(leaf, token):
    tree = TASK.codec.read(f"(S (C {leaf}))", (token,))
    assert trees.words(tree) == (token,)
    assert TASK.codec.read(TASK.codec.write(tree), (token,)) == tree


def test_the_tokens_say_which_zero_is_a_word():
    tree = TASK.codec.read("(IP (P 0) (N a) (C 0) (NUM 0) (TO *))", ("a", "0"))
    assert trees.tags(tree) == ("N", "NUM")


@pytest.mark.parametrize(
    ("value", "at", "message"),
    [
        ("(S (N a) (VP (V b) (N c))", "(S", "never closed: the tree lacks 1 of )"),
        ("(S (N a) (V b) (N c)) )", " )", "closes nothing"),
        ("(S (N a)) (VP (V b) (N c))", "(VP", "A second tree"),
        ("(S (NP (N a) (N c)) (V b))", "c)", "token 2, 'b', is due. Keep every token in its order"),
        ("(S (N a) (V B) (N c))", "B)", "'B' stands where token 2, 'b', is due"),
        ("(S (N a) (V b) (N c) (N d))", "d)", "follows token 3"),
        ("(S (N a) (V b) )", " )", "ends before token 3, 'c'"),
        ("(S (N a) (V b) (-NONE- c) )", " )", "ends before token 3, 'c'"),
        ("(S (N a) b (N c))", "b ", "'b' has no tag"),
        ("(S (N a)\n( (V b) (N c)))", "(S", "unless its line is indented"),
        ("(S (N a) (V) (N c))", "(V", "no tagged word"),
        ("", "", "no tree"),
    ],
)
def test_a_bad_tree_is_refused_with_its_position(value, at, message):
    with pytest.raises(InputError) as caught:
        TASK.codec.read(value, ("a", "b", "c"))
    assert str(caught.value).startswith(f"Character {value.index(at) + 1 + at.startswith(' ')} ")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "value", [["N"], "(-UNPARSED- (N a))", "(/S (N a))", "(S\u200b (N a))", "(S (N a) (-NONE- \ud800))"]
)
def test_other_bad_labels(value):
    with pytest.raises(InputError):
        TASK.codec.read(value, ("a",))


def nested(levels):
    return "(S " * (levels - 1) + "(N a)" + ")" * (levels - 1)


def test_the_deepest_tree_can_be_used():
    tree = TASK.codec.read(f"( {nested(200)})", ("a",))
    assert TASK.codec.write(trees.without_silent(tree)) == nested(200)
    assert pickle.loads(pickle.dumps(tree)) == tree
    assert TASK.scorer.tally(tree, tree)[:2] == (398, 398)


@pytest.mark.parametrize("value", [nested(201), nested(100_000), "(" * 100_000], ids=["201", "deep", "open"])
def test_a_deeper_tree_is_refused(value):
    with pytest.raises(InputError, match="limit of 200 levels"):
        TASK.codec.read(value, ("a",))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", ""),
        ("/N NP-SBJ NP /N-A /(", "NP /N /N-A /-LRB-"),
        ("S NP DT NN", "S NP /DT /NN"),
        ("IP N", "IP N /IP /N"),
        ("S NN FOO", "S FOO /NN /FOO"),
    ],
)
def test_label_sets(given, expected):
    assert TASK.codec.read_label_set(given.split()) == expected.split()
    assert TASK.codec.read_label_set(expected.split()) == expected.split()


def test_half_of_the_penn_set_brings_the_other_half():
    [preset] = TASK.presets.values()
    phrases = [name for name in preset if name[0] != "/"]
    assert TASK.codec.read_label_set(preset) == TASK.codec.read_label_set(phrases) == preset
    assert TASK.codec.read_label_set(["NN"]) == [*phrases, "/NN"]


@pytest.mark.parametrize("seed", range(4))
def test_a_stored_tree_is_written_the_same_whether_or_not_it_is_read(seed):
    rng, task = random.Random(seed), TASKS["brackets"]
    tags = ("NN", "CD", "C", "-NONE-", "ID", "CODE")
    words = ("cat", "0", "*", "*T*-1", "(", "-LRB-", "-U+0041-", "a b")

    def node(depth):
        if depth and (depth > 2 or rng.random() < 0.6):
            tag, word = rng.choice(tags), rng.choice(words[: rng.choice((2, 8))])
            silent = word in words[:4] and spelling.may_be_silent(tag, word) and rng.random() < 0.7
            return Tree(tag, word=word, silent=silent)
        label = rng.choice(("S", "ID", "") if depth else ("S", ""))
        return Tree(label, tuple(node(depth + 1) for _ in range(rng.randint(2, 3))))

    unread = 0
    for tree in (node(0) for _ in range(300)):
        with suppress(InputError):
            tokens = trees.words(tree)
            stored = task.codec.write(task.codec.read(task.codec.write(tree), tokens))
            extra = {"penn": rng.choice(({}, {"id": "x"}, {"outer": ["ROOT"]}, {"outer": []}))}
            labels = task.codec.read(stored, tokens), task.codec.unread(stored, tokens)
            assert (
                len({"".join(Penn().write([Record(tokens, each, extra=extra)], task)) for each in labels})
                == 1
            )
            unread += stands_alone(labels[1], tokens)
    assert unread > 20
