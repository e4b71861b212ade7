import json
import pickle
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest

from skimcoat.models import trees
from skimcoat.models.capabilities import Constraints, Outcome
from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError
from skimcoat.models.files import dump_model, load_model
from skimcoat.models.formats import read_file
from skimcoat.models.learners.collins import Collins, CollinsModel
from skimcoat.models.learners.collins.preparation import prepare
from skimcoat.models.learners.collins.rules import penn_rules, read_rules
from skimcoat.models.pool import summarise
from skimcoat.models.protocols import ModelState
from skimcoat.models.scoring import evaluate
from skimcoat.models.structures import Constituent, Sentence, Tree
from skimcoat.models.tasks import get_task
from skimcoat.models.trees.notation import read_tree
from support.made_up import labelled_items
from support.samples import sample_trees

TASK = get_task("brackets")
BARKS = read_tree("(S (NP-SBJ (DT the) (NN dog)) (VP (VBZ barks)) (. .))")
SEES = read_tree("(S (NP-SBJ (DT a) (NN cat)) (VP (VBZ sees) (NP (DT a) (NN bird))) (. .))")


def sentence_of(tree):
    return Sentence(trees.words(tree), trees.tags(tree))


def fit(labels, learner=None):
    return (learner or Collins()).fit(TASK, Corpus.of(map(sentence_of, labels)), labels)


def plain(tree):
    if tree.word is not None:
        return tree
    return Tree(trees.category(tree.label), tuple(map(plain, trees.without_silent(tree).children)))


def drawn(node):
    """A prepared tree, with ^ on heads and + on arguments."""
    if not node.children:
        return node.word
    marks = {node.head: "^"} | dict.fromkeys(node.arguments, "+")
    inside = " ".join(marks.get(place, "") + drawn(child) for place, child in enumerate(node.children))
    return f"({node.name}{'' if node.variant == 'plain' else ':' + node.variant} {inside})"


@pytest.mark.parametrize(
    ("text", "prepared"),
    [
        (
            "(S (NP-SBJ-1 (PRP we)) (VP (VBP try) (S (NP-SBJ (-NONE- *-1)) (VP (VB go)))"
            " (NP-TMP (NN today))) (. .))",
            "(S +(NP ^(NP:base ^we)) ^(VP ^try +(S:subjectless ^(VP ^go)) (NP ^(NP:base ^today))))",
        ),
        (
            "(NP (NP (NN tea) (, ,)) (PP (IN with) (NP (NP (NNP Al) (POS 's)) (NN milk))))",
            "(NP ^(NP:base ^tea) , (PP ^with +(NP ^(NP:base (NP:base Al ^'s) ^milk))))",
        ),
        (
            "(S (S (VP (VB go))) (CC and) (S (VP (VB see))))",
            "(S:subjectless ^(S:subjectless ^(VP ^go)) and (S:subjectless ^(VP ^see)))",
        ),
    ],
)
def test_preparation_marks_heads_arguments_and_variants(text, prepared):
    assert drawn(prepare(read_tree(text), penn_rules())) == prepared


@pytest.mark.parametrize(
    "text",
    [
        "(S (`` ``) (NP-SBJ (NP (NNP Al)) (, ,) (NP (DT a) (NN vet))) ('' '')"
        " (VP (VBD left) (NP (-NONE- *))) (. .))",
        "(S (NP-SBJ (PRP we)) (VP (VBP try) (S (NP-SBJ (-NONE- *)) (VP (TO to) (VP (VB go))))))",
        "(NP (NN tea) (. .))",
        "( (UH oh) (NP (NN tea)))",
        "( (_ oh))",
        "( (. .))",
    ],
)
def test_what_preparation_changes_is_undone(text):
    tree = read_tree(text)
    model = load_model(dump_model(TASK, Collins(), fit([tree]))).model
    assert model.parse(sentence_of(tree), relax=False).best(1)[0][0] == plain(tree)
    assert plain(model.predict(Corpus.of([sentence_of(tree)]))[0]) == plain(tree)


def test_outer_and_unlabelled_brackets_are_ignored():
    subject, predicate, stop = BARKS.children
    wrapped = Tree("ROOT", (Tree("S", (Tree("", (subject, predicate)), stop)),))
    assert fit([wrapped]).predict(Corpus.of([sentence_of(BARKS)])) == [BARKS]


def test_a_file_from_before_smoothing_relaxes_only_after_a_failure():
    current, older = dump_model(TASK, Collins(), fit([BARKS, SEES])), BytesIO()
    with ZipFile(BytesIO(current)) as source, ZipFile(older, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"smooth=True,", b""))
    old, new = load_model(older.getvalue()), load_model(current)
    assert (old.learner, new.learner) == (Collins(smooth=False), Collins())
    strict = new.model.parse(sentence_of(SEES), relax=False)
    assert old.model.parse(sentence_of(SEES), relax=True).marginals() == strict.marginals()
    assert new.model.parse(sentence_of(SEES), relax=True).log_count > strict.log_count


def test_a_vanishing_probability_leaves_nothing_to_parses_with_unseen_events():
    modest, vanishing = (fit([BARKS, SEES], each) for each in (Collins(), Collins(unseen_probability=1e-12)))
    strict = modest.parse(sentence_of(SEES), relax=False).entropy
    assert vanishing.parse(sentence_of(SEES), relax=True).entropy == pytest.approx(strict, abs=1e-6)
    assert modest.parse(sentence_of(SEES), relax=True).entropy > strict + 1e-3
    unparsable = Sentence(("the", "barks", "dog"), ("DT", "VBZ", "NN"))
    assert vanishing.unseen_steps(vanishing.parse(unparsable, relax=True)) > 0


def test_a_file_keeps_the_probability_of_unseen_events_and_an_older_one_has_the_default():
    learner, older = Collins(unseen_probability=1e-12), BytesIO()
    current = dump_model(TASK, learner, fit([BARKS, SEES], learner))
    with ZipFile(BytesIO(current)) as source, ZipFile(older, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"unseen_probability=1e-12,", b""))
    assert load_model(current).learner == learner
    assert load_model(older.getvalue()).learner.unseen_probability == 0.01


def test_an_older_file_predicts_the_bare_tree_of_the_likeliest_derivation():
    current, older = dump_model(TASK, Collins(), fit(sample_trees()[:40])), BytesIO()
    with ZipFile(BytesIO(current)) as source, ZipFile(older, "w") as target:
        header = json.loads(source.read("model.json")) | {"model": "collins:smooth=True"}
        del header["facts"]["function_labels"]
        target.writestr("model.json", json.dumps(header))
        for name in set(source.namelist()) - {"model.json", "function_weights.npy"}:
            target.writestr(name, source.read(name))
    old, new = load_model(older.getvalue()).model, load_model(current).model
    corpus = Corpus.of(map(sentence_of, sample_trees()[40:70]))
    likeliest = [new.parse(sentence, relax=True).best(1)[0][0] for sentence in corpus]
    assert old.predict(corpus) == likeliest != list(map(plain, new.predict(corpus)))


def test_the_prediction_is_proposed_first_and_then_the_likeliest_others():
    model, unlikeliest = fit(sample_trees()[:40]), 0
    for sentence in map(sentence_of, sample_trees()[40:70]):
        forest = model.parse(sentence, relax=True)
        (first, chance), *others = model.propose(forest, 4)
        best = dict(forest.best(10))
        assert [first] == model.predict(Corpus.of([sentence])) == model.rate(Corpus.of([sentence])).labels
        assert model.propose(forest, 1) == [(first, chance)]
        unlikeliest += plain(first) != next(iter(best))
        assert chance == best.pop(plain(first), 0)
        assert [(plain(tree), it) for tree, it in others] == list(best.items())[:3]
    assert unlikeliest


def test_a_pool_improves_the_tags_and_its_tagger_is_in_the_file():
    labels = sample_trees()
    words = Corpus.of(Sentence(trees.words(tree)) for tree in labels)
    pool = summarise(words.take(np.arange(400) % 200))
    learner, test = Collins().with_pool(pool), words.between(200, 260)
    with_pool, without = fit(labels[:30], learner), fit(labels[:30], Collins(pool=False).with_pool(pool))
    better, worse = (evaluate(TASK, labels[200:260], it.predict(test)) for it in (with_pool, without))
    assert better["tagging"] > worse["tagging"]
    assert load_model(dump_model(TASK, learner, with_pool)).model.predict(test) == with_pool.predict(test)

    facts, arrays = with_pool.state()
    with pytest.raises(InputError, match="agree on the tags"):
        CollinsModel.restore(
            TASK, learner, ModelState(facts | {"crf_tags": ["A", *facts["tags"][1:]]}, arrays)
        )


def test_an_unseen_event_fails_unless_relaxed_and_is_named():
    model, sentence = fit([BARKS]), sentence_of(SEES)
    assert model.parse(sentence, relax=False).outcome == Outcome.UNPARSABLE
    assert model.parse(sentence, relax=True).outcome == Outcome.PARSED
    assert model.unseen_steps(model.parse(sentence, relax=True)) > 0
    assert model.unseen_steps(model.parse(sentence_of(BARKS), relax=True)) == 0
    assert fit([BARKS], Collins(relax=False)).predict(Corpus.of([sentence])) == [None]
    assert any("NP" in event for event in model.lacks(sentence))
    extra = fit([BARKS, SEES]).lacks(Sentence(("the", "the", "dog", "barks"), ("DT", "DT", "NN", "VBZ")))
    assert extra == ["DT right before DT in base NP"]
    assert model.lacks(sentence_of(BARKS)) == []


def test_a_supplied_tag_that_the_grammar_lacks_is_kept_and_named():
    model, sentence = fit([BARKS]), Sentence(("the", "fox", "barks"), ("DT", "NOUN", "VBZ"))
    assert model.parse(sentence, relax=False).outcome == Outcome.UNPARSABLE
    assert trees.tags(model.parse(sentence, relax=True).best(1)[0][0]) == sentence.tags
    assert model.lacks(sentence) == ["the tag NOUN"]


def test_hints_and_the_length_limit():
    model = fit([BARKS], Collins(max_length=4))
    fox, long = model.suggest(Corpus.of([Sentence(("the", "fox", "barks")), sentence_of(SEES)]))
    assert fox.hints == {"doubtful": [], "unseen": [1]}
    assert long == (None, {"outcome": "too long"})


@pytest.mark.parametrize("size", [1, 60])
def test_a_relaxed_parse_meets_any_constraints_that_do_not_cross(size):
    model, rng = Collins().fit(TASK, *labelled_items(TASK, size)), np.random.default_rng(size)

    def anywhere(length):
        start, end = sorted(rng.choice(length + 1, 2, replace=False).tolist())
        return Constituent(start, end, rng.choice(["NP", "VP", "S", "PP", "NEW", None]))

    for sentence in labelled_items(TASK, 150, seed=1)[0]:
        tokens = list(sentence.tokens)
        tags = [rng.choice(["NN", "ODD"]).item() if rng.random() < 0.1 else None for _ in tokens]
        for mark, at in zip([",", "``"], rng.integers(len(tokens), size=2), strict=True):
            tokens.insert(at, mark)
            tags.insert(at, mark)
        required = []
        for new in (anywhere(len(tokens)) for _ in range(4)):
            if not any(
                a.start < b.start < a.end < b.end for it in required for a, b in ((it, new), (new, it))
            ):
                required.append(new)
        bans = (anywhere(len(tokens)) for _ in range(6))
        forbidden = [ban for ban in bans if all(ban[:2] != it[:2] for it in required)]
        constraints = Constraints(required, forbidden, tags)
        forest = model.parse(Sentence(tuple(tokens)), relax=True, constraints=constraints)
        for tree, _ in [*forest.best(3), model.propose(forest, 1)[0]]:
            found = {each for it in trees.constituents(tree) for each in (it, it._replace(category=None))}
            assert found.issuperset(required)
            assert found.isdisjoint(forbidden)
            assert all(tag in (None, got) for tag, got in zip(tags, trees.tags(tree), strict=True))
            assert TASK.codec.read(TASK.codec.write(tree), tokens) == tree


@pytest.mark.parametrize(
    ("required", "text"),
    [
        (Constituent(0, 2, "NEW"), "(S (NEW (DT the) (NN dog)) (VP (VBZ barks)) (. .))"),
        (Constituent(2, 4, "VP"), "(S (NP (DT the) (NN dog)) (VP (VBZ barks) (. .)))"),
        (Constituent(0, 3, "S"), "( (S (NP (DT the) (NN dog)) (VP (VBZ barks))) (. .))"),
    ],
)
def test_a_requirement_changes_no_more_than_it_must(required, text):
    forest = fit([BARKS]).parse(sentence_of(BARKS), relax=False, constraints=Constraints([required]))
    assert forest.best(1)[0][0] == forest.decoded() == read_tree(text)


def test_crossing_requirements_have_no_parse():
    crossing = Constraints([Constituent(0, 2, None), Constituent(1, 3, None)])
    assert (
        fit([BARKS]).parse(sentence_of(BARKS), relax=True, constraints=crossing).outcome == Outcome.UNPARSABLE
    )


def test_the_longest_sentence_of_nonsense_has_finite_figures():
    corpus, labels = labelled_items(TASK, 40)
    words = np.random.default_rng(0).choice(corpus.vocabulary.words, 100).tolist()
    forest = Collins().fit(TASK, corpus, labels).parse(Sentence(tuple(words)), relax=True)
    assert 0 < forest.entropy < forest.log_count < np.inf
    assert trees.words(forest.best(1)[0][0]) == tuple(words)


def test_a_perturbed_model_differs_and_survives_being_sent():
    corpus, labels = labelled_items(TASK, 60)
    model = Collins().fit(TASK, corpus, labels)
    drawn = model.perturbed(np.random.default_rng(0))
    original, perturbed, sent = (
        [each.parse(sentence, relax=False).entropy for sentence in corpus]
        for each in (model, drawn, pickle.loads(pickle.dumps(drawn)))
    )
    assert original != perturbed == sent


def test_without_singletons_only_repeated_events_remain():
    reduced = fit([BARKS, BARKS, SEES]).without_singletons()
    outcomes = [reduced.parse(sentence_of(tree), relax=False).outcome for tree in (BARKS, SEES)]
    assert outcomes == [Outcome.PARSED, Outcome.UNPARSABLE]
    assert fit([BARKS]).without_singletons().parse(sentence_of(SEES), relax=True).outcome == Outcome.PARSED


def test_a_users_rules_are_used_and_saved():
    learner = Collins().with_resource("# mine\nhead S right NP\nhead * left")
    model = load_model(dump_model(TASK, learner, fit([BARKS], learner))).model
    assert read_rules(model.counts.rules).head("S", ["NP", "VP"]) == 0
    assert model.predict(Corpus.of([sentence_of(BARKS)])) == [BARKS]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("head * left\n\nhead VP lefd VB", "Line 3 .*'left'"),
        ("head VP", "Line 1 .*direction"),
        ("head * left\nverb VB", "Line 2 .*'verbs'"),
        ("head * left\narguments VP", "Line 2 .*its arguments"),
        ("aside", "Line 1 .*no label"),
        ("verbs VB", "no head line"),
    ],
)
def test_wrong_rules_are_refused_with_their_line(text, message):
    with pytest.raises(InputError, match=message):
        Collins().with_resource(text)


@pytest.mark.parametrize("table", ["heads", "modifiers", "stops", "roots"])
def test_a_changed_number_in_a_file_is_refused_or_harmless(table):
    corpus, labels = labelled_items(TASK, 8)
    facts, arrays = Collins().fit(TASK, corpus, labels).state()
    refused = 0
    for column in range(arrays[table].shape[1]):
        for value in (-1, 1, 7, 10**6):
            changed = arrays[table].copy()
            changed[0, column] = value
            try:
                model = CollinsModel.restore(TASK, Collins(), ModelState(facts, {**arrays, table: changed}))
            except InputError:
                refused += 1
            else:
                assert None not in model.predict(corpus.between(0, 2))
    assert refused >= 2 * arrays[table].shape[1] - 1


@pytest.fixture(scope="module")
def wsj(corpora):
    return treebank(corpora / "wsj-trees", ".mrg")


def treebank(folder, suffix):
    training, test = (
        [it.label for it in read_file(folder / f"{part}{suffix}", TASK)] for part in ("train", "test")
    )
    return training, [tree for tree in test if len(trees.leaves(tree)) <= 40]


def figures(model, gold):
    return evaluate(TASK, gold, model.predict(Corpus.of(map(sentence_of, gold))))


@pytest.mark.parametrize(("size", "floor"), [(100, 68), (1000, 82), (None, 86)])
@pytest.mark.slow
def test_f1_on_the_penn_treebank(wsj, size, floor):
    training, test = wsj
    found = figures(fit(training[:size]), test)
    assert found["score"] >= floor
    assert found["coverage"] >= 99


@pytest.mark.slow
def test_without_relaxation_coverage_starts_low_and_rises(wsj):
    training, test = wsj
    few, more = (figures(fit(training[:size], Collins(relax=False)), test[:200]) for size in (100, 1000))
    assert few["coverage"] < 60 < 90 < more["coverage"]


@pytest.mark.slow
def test_learned_rules_come_near_the_penn_rules(wsj):
    training, test = wsj
    penn, learned = (
        figures(fit(training[:1000], Collins(heads=it)), test[:200]) for it in ("penn", "learned")
    )
    assert learned["score"] > penn["score"] - 5


@pytest.mark.slow
def test_another_label_set_needs_no_configuration(corpora):
    training, test = treebank(corpora / "icelandic-trees", ".psd")
    model = fit(training)
    assert model.counts.rules != penn_rules().text
    assert figures(model, test[:200])["score"] > 65
