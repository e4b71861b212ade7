"""What pltig does beyond the contract of every learner."""

import numpy as np
import pytest

from skimcoat.models import trees
from skimcoat.models.capabilities import Constraints, Outcome
from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError
from skimcoat.models.formats import read_file
from skimcoat.models.learners.pltig import Pltig, PltigModel
from skimcoat.models.learners.pltig.grammar import MOST_TAGS
from skimcoat.models.protocols import ModelState
from skimcoat.models.scoring import evaluate
from skimcoat.models.structures import Constituent, Sentence, Tree
from skimcoat.models.tasks import get_task
from skimcoat.selection.rounds import configure
from support.made_up import labelled_items

TASK = get_task("brackets", partial=True)
CORPUS, GOLD = labelled_items(TASK, 80)
WORDS, TAGS = ("w1li", "w1ka", "w1mu", "w2ka", "."), ("JJ", "NN", "VBZ", "NN", ".")
SENTENCE = Sentence(WORDS, TAGS)


def fit(labels, **options):
    return Pltig(**options).fit(TASK, Corpus.of(Sentence(trees.words(tree)) for tree in labels), labels)


def tree_of(spans, tags=TAGS, words=WORDS):
    leaves = [Tree(tag, (), word) for tag, word in zip(tags, words, strict=True)]
    return trees.nest([Constituent(*span, "") for span in spans], leaves)


def balanced(length):
    return [
        (at, at + 2**level) for level in range(1, length.bit_length()) for at in range(0, length, 2**level)
    ]


@pytest.fixture(scope="module")
def model():
    return fit(GOLD)


def test_a_prediction_is_a_binary_tree_of_unlabelled_phrases(model):
    assert model.predict(Corpus.of([SENTENCE, Sentence(WORDS)])) in (
        [tree_of([(0, 2), (2, 4), top])] * 2 for top in ((0, 4), (2, 5))
    )


def test_phrase_labels_make_no_difference(model):
    bare = [tree_of([it[:2] for it in trees.constituents(t)], trees.tags(t), trees.words(t)) for t in GOLD]
    assert np.array_equal(fit(bare).grammar.counts, model.grammar.counts)


@pytest.mark.parametrize("span", [(0, 2), (1, 3), (2, 5)])
def test_it_learns_a_bracket_that_is_all_the_annotator_gave(span):
    [tree] = fit([tree_of([span])] * 5).predict(Corpus.of([SENTENCE]))
    assert (*span, "") in trees.constituents(tree)


def test_an_unseen_tag_is_kept_and_parsed_as_the_tagger_s_guess(model):
    odd = Sentence(WORDS, ("ADJ", *TAGS[1:]))
    usual, other = model.predict(Corpus.of([SENTENCE, odd]))
    assert (trees.tags(other), trees.constituents(other)) == (odd.tags, trees.constituents(usual))


def test_the_rarest_of_very_many_tags_share_their_trees():
    labels = [tree_of([(0, 2)], ("D", f"N{number}", "V"), WORDS[:3]) for number in range(MOST_TAGS + 20)]
    model = fit(labels)
    assert len(model.grammar.tags) == MOST_TAGS
    assert model.predict(Corpus.of(Sentence(WORDS[:3], trees.tags(tree)) for tree in labels)) == labels


def test_a_sentence_over_the_limit_is_neither_learned_from_nor_parsed():
    model = fit([tree_of([(0, 2)])], max_length=4)
    corpus = Corpus.of([SENTENCE, Sentence(WORDS[:4])])
    assert not model.grammar.counts.any()
    assert [tree is None for tree in model.predict(corpus)] == [True, False]
    assert model.suggest(corpus)[0].hints == {"outcome": "too long"}
    assert model.variance(SENTENCE, relax=False).outcome == Outcome.TOO_LONG
    assert model.rate(corpus).confidence[0] == 0


def test_a_long_and_unlikely_sentence_has_a_parse(model):
    forest = model.parse(Sentence((".",) * 100, (".",) * 100), relax=False)
    assert 0 < forest.entropy < forest.log_count < np.inf
    assert sum(forest.marginals().values()) == pytest.approx(98)


def test_constraints_keep_their_categories_and_tags(model):
    required = [Constituent(1, 3, "X"), Constituent(1, 2, "Y"), Constituent(0, 5, "S")]
    constraints = Constraints(required, [Constituent(3, 5, "NP")], [None, None, "NN", None, None])
    parses = model.parse(SENTENCE, relax=False, constraints=constraints).best(10)
    assert len(parses) == 3
    for tree, _ in parses:
        assert set(required) < set(trees.constituents(tree))
        assert (3, 5, "") not in trees.constituents(tree)
        assert trees.tags(tree)[2] == "NN"


def test_brackets_that_need_more_sites_teach_nothing_and_stand_as_required(model):
    tree = tree_of(balanced(32)[:-1], ["NN"] * 32, ["w1ka"] * 32)
    assert not fit([tree]).grammar.counts.any()
    sentence, constraints = Sentence(trees.words(tree)), Constraints(trees.constituents(tree))
    assert model.parse(sentence, relax=False, constraints=constraints).outcome == Outcome.UNPARSABLE
    assert model.parse(sentence, relax=True, constraints=constraints).best(5) == [(tree, 1.0)]


def test_a_partial_bracketing_is_rated_by_the_brackets_that_it_has(model):
    labels = [tree_of(spans) for spans in ([(0, 2)], [(0, 2), (3, 5)], [(1, 3)], [])]
    right, half, wrong, silent = model.rate(Corpus.of([SENTENCE] * 4), labels).confidence
    assert right > 0.8 > half > wrong > silent == 0


@pytest.mark.parametrize(
    ("facts", "change", "message"),
    [
        ({"anchors": ["NN"]}, lambda table: table, "not 3 rows of 14 numbers"),
        ({"anchors": None}, lambda table: table, "not a list of strings"),
        ({"strength": 0.0}, lambda table: table, "strength is not a number from"),
        ({"strength": "5"}, lambda table: table, "strength is not a number from"),
        ({}, lambda table: None, "rows of"),
        ({}, lambda table: table.astype(str), "rows of"),
        ({}, lambda table: table - 1, "out of range"),
        ({}, lambda table: table * np.nan, "out of range"),
    ],
)
def test_a_damaged_grammar_is_refused(model, facts, change, message):
    state = model.state()
    damaged = ModelState(state.facts | facts, state.arrays | {"adjunctions": change(model.grammar.counts)})
    with pytest.raises(InputError, match=message):
        PltigModel.restore(TASK, model.learner, damaged)


@pytest.mark.parametrize("selector", ["coverage", "coverage-uncertainty", "two-stage", "gaps"])
def test_selectors_that_need_a_parser_to_fail_are_refused(selector):
    with pytest.raises(InputError, match=r"cannot work with the model 'pltig'\. Choose from .*tree-entropy"):
        configure(get_task("brackets"), "pltig", selector)


@pytest.mark.slow
def test_900_trees_of_wsj_reach_76_consistent_brackets(corpora):
    train, test = (read_file(corpora / "wsj-trees" / name, TASK) for name in ("train.mrg", "test.mrg"))
    predicted = fit([each.label for each in train[:900]]).predict(Corpus.of(each.sentence for each in test))
    assert evaluate(TASK, [each.label for each in test], predicted)["score"] >= 76
