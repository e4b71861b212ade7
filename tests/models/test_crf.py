from itertools import product

import numpy as np
import pytest

from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError
from skimcoat.models.files import dump_model, load_model
from skimcoat.models.learners.crf import Crf, CrfModel, folding, training
from skimcoat.models.learners.crf.decoding import Decoder
from skimcoat.models.pool import summarise
from skimcoat.models.protocols import ModelState
from skimcoat.models.structures import Sentence, Span
from skimcoat.models.tasks import get_task
from support.made_up import corpus_of, labelled_items

TAGS, SPANS = get_task("tags"), get_task("spans")


def from_lexicon(task, text):
    return Crf().with_resource(text).fit(task, corpus_of(), [])


def trigrams_of(tags):
    padded = [None, None, *tags, None]
    return list(zip(padded, padded[1:], padded[2:], strict=False))


def enumerated(task, model, corpus):
    """The well-formed paths of one sentence, and their probabilities."""
    tags, transitions = model.weights.tags, model.weights.transitions
    rows = model.decoder.features(corpus)
    scores = [model.decoder.field.weights[own[own >= 0]].sum(axis=0, dtype=float) for own in rows]
    paths, weights = [], []
    for path in product(range(len(tags)), repeat=len(rows)):
        written = [tags[tag] for tag in path]
        if list(task.codec.to_tags(task.codec.from_tags(written), len(path))) == written:
            paths.append(path)
            weights.append(
                transitions[[-1, *path], [*path, -1]].sum() + sum(map(np.take, scores, path)).item()
            )
    return np.array(paths), np.exp(weights) / np.exp(weights).sum()


@pytest.mark.parametrize("task", [TAGS, SPANS], ids=["tags", "spans"])
@pytest.mark.parametrize("seed", range(4))
def test_decoding_equals_enumeration(task, seed):
    corpus, labels = labelled_items(task, 12, seed)
    model = Crf().fit(task, corpus, labels)
    tags, exact = model.weights.tags, Decoder(task, model.weights, share=0.0)
    seen = {
        each for written in map(task.codec.to_tags, labels, corpus.lengths) for each in trigrams_of(written)
    }
    pool, _ = labelled_items(task, 16, seed + 10)
    pool = pool.take(np.flatnonzero(pool.lengths <= 4))
    best, (_, marginals, unseen) = exact.tagging(pool).best, exact.posterior(pool)
    assert len(pool) > 2
    for item in range(len(pool)):
        paths, chances = enumerated(task, model, pool.take([item]))
        tokens = slice(*pool.offsets[item : item + 2])
        assert best[tokens].tolist() == paths[chances.argmax()].tolist()
        expected = [np.bincount(column, chances, len(tags)) for column in paths.T]
        assert marginals[tokens].toarray() == pytest.approx(np.array(expected), abs=1e-5)
        new = [sum(each not in seen for each in trigrams_of([tags[tag] for tag in path])) for path in paths]
        assert unseen[item] == pytest.approx(chances @ new, abs=1e-5)
    assert model.posterior(pool).marginals.toarray() == pytest.approx(marginals.toarray(), abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_no_weights_make_a_long_sentence_ill_formed_or_overflow(seed):
    rng = np.random.default_rng(seed)
    corpus, labels = labelled_items(SPANS, 500)
    weights = Crf().fit(SPANS, corpus, labels).weights
    wild = {
        name: rng.choice(np.float32([-40, 0, 40]), getattr(weights, name).shape)
        for name in ("values", "transitions")
    }
    model = CrfModel(SPANS, weights._replace(**wild))
    long = Corpus.of([Sentence(tuple(word for sentence in corpus for word in sentence.tokens))])
    written = [weights.tags[tag] for tag in model.tagging(long).best]
    assert len(written) > 2000
    assert SPANS.codec.to_tags(SPANS.codec.from_tags(written), len(written)) == written
    assert model.posterior(long).marginals.sum(axis=1) == pytest.approx(1)


def test_learns_from_one_long_sentence():
    corpus, labels = labelled_items(TAGS, 500)
    long = Corpus.of([Sentence(tuple(word for sentence in corpus for word in sentence.tokens))])
    model = Crf().fit(TAGS, long, [sum(labels, ())])
    assert model.predict(corpus_of("w9ka w9mu W9to")) == [("NOUN", "VERB", "NAME")]


def test_learns_hundreds_of_tags_within_its_room(monkeypatch):
    monkeypatch.setattr(training, "MOST_WEIGHTS", 300 * 5000)
    rows = np.random.default_rng(0).integers(300, size=(300, 8)).tolist()
    corpus = corpus_of(*(" ".join(f"w{word}" for word in row) for row in rows))
    model = Crf().fit(TAGS, corpus, [tuple(f"T{word}" for word in row) for row in rows])
    assert len(model.weights.features) <= 5000
    [tags] = model.predict(corpus_of(" ".join(f"w{word}" for word in range(300))))
    assert sum(tag == f"T{word}" for word, tag in enumerate(tags)) > 280


def test_too_many_tags_are_refused_with_the_fix():
    with pytest.raises(InputError, match=r"2,001 different tags.*tnt-smooth"):
        Crf().fit(TAGS, corpus_of("w " * 2001), [tuple(map(str, range(2001)))])


def test_a_script_without_capitals_is_a_shape():
    corpus = corpus_of("アメリカ たべる のむ", "みる パン いく", "かく よむ テレビ")
    model = Crf().fit(TAGS, corpus, [("N", "V", "V"), ("V", "N", "V"), ("V", "V", "N")])
    assert model.predict(corpus_of("ホソヌ あそぶ ゴマ")) == [("N", "V", "N")]


def test_counts_the_labelled_words():
    model = Crf().fit(TAGS, corpus_of("a b a"), [("X", "Y", "X")])
    assert model.word_counts(corpus_of("b A a")).tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("in New York today", [(1, 3, "LOC")]),
        ("the New York Times", [(1, 4, "ORG")]),
        ("York York", [(0, 1, "PER"), (1, 2, "PER")]),
        ("ACME and york", [(0, 1, "ORG")]),
        ("nothing New", []),
    ],
)
def test_a_gazetteer_alone_finds_spans(text, spans):
    model = from_lexicon(SPANS, "New York\tLOC\r\n\nNew York Times ORG\nYork PER\nacme ORG")
    found, following = model.predict(corpus_of(text, "York"))
    assert (list(found), following) == (spans, (Span(0, 1, "PER"),))


def test_a_lexicon_alone_tags_its_words_and_guesses_others_by_their_spelling():
    model = from_lexicon(TAGS, "the DET\nwalking VERB\nsinging VERB\nslowly ADV\nbadly ADV\nad hoc X")
    assert model.predict(corpus_of("The jumping oddly ad hoc")) == [("DET", "VERB", "ADV", "X", "X")]


def test_labels_choose_among_entries_and_overrule_them_and_the_rest_stay():
    learner = Crf().with_resource("Jordan LOC\nJordan PER\nMay PER\nLima LOC")
    corpus = corpus_of(*["Mr Jordan came", "in Jordan now", "in May now"] * 8)
    labels = [(Span(1, 2, "PER"),), (Span(1, 2, "LOC"),), ()]
    model = load_model(dump_model(SPANS, learner, learner.fit(SPANS, corpus, labels * 8))).model
    assert model.predict(corpus.take(range(3))) == labels
    assert model.predict(corpus_of("see Lima")) == [(Span(1, 2, "LOC"),)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Oslo", "'Oslo' has no label"),
        ("Oslo _", "no label"),
        ("a " * 22, "21 words"),
        ("a \x00", "invisible"),
    ],
)
def test_a_wrong_line_of_a_lexicon_is_named(line, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        Crf().with_resource(f"Lima LOC\n\n{line}")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("edition", lambda edition: edition + 1),
        ("tags", lambda tags: []),
        ("tags", lambda tags: ["I-X", *tags[1:]]),
        ("lexicon", lambda text: 7),
        ("lexicon", lambda text: "Oslo"),
        ("features", lambda keys: keys[:5]),
        ("features", np.zeros_like),
        ("places", lambda places: -places),
        ("values", lambda values: values[1:]),
        ("values", lambda values: values * np.nan),
        ("transitions", lambda table: table + 100),
        ("transitions", lambda table: table[1:]),
        ("counts", lambda counts: counts[1:]),
        ("trigrams", lambda rows: rows + 1),
    ],
)
def test_a_damaged_state_is_refused(name, change):
    facts, arrays = map(dict, Crf().fit(SPANS, *labelled_items(SPANS, 20)).state())
    part = facts if name in facts else arrays
    part[name] = change(part[name])
    with pytest.raises(InputError):
        CrfModel.restore(SPANS, Crf(), ModelState(facts, arrays))


@pytest.mark.parametrize("task", [TAGS, SPANS], ids=["tags", "spans"])
@pytest.mark.parametrize("with_more", [False, True], ids=["plain", "with a pool and a lexicon"])
def test_folded_features_give_the_same_scores(task, with_more, monkeypatch):
    corpus, labels = labelled_items(task, 40, 0)
    pool, _ = labelled_items(task, 1500, 1)
    learner = Crf()
    if with_more:
        learner = learner.with_pool(summarise(pool)).with_resource(f"{pool[0].tokens[0]} X")
    model = learner.fit(task, corpus, labels)
    assert bool(model.weights.sources.values) == with_more
    pool = pool.between(3, 400)
    best, posterior = model.tagging(pool).best, model.posterior(pool)
    monkeypatch.setattr(folding, "_LEAST_TOKENS", 0)
    monkeypatch.setattr(folding, "_LEAST_RECURRENCE", 0)
    assert model.decoder.prepared(pool)[0] is not model.decoder.field
    assert model.tagging(pool).best.tolist() == best.tolist()
    assert model.marginals(pool).toarray() == pytest.approx(posterior.marginals.toarray(), abs=1e-4)
    assert model.posterior(pool).unseen_trigrams == pytest.approx(posterior.unseen_trigrams, abs=1e-3)


def test_only_a_large_corpus_goes_on_from_the_last_model_and_it_learns_the_new_labels(monkeypatch):
    old, new = corpus_of(*["the cat sat"] * 30), corpus_of(*["a dog ran"] * 10)
    labels = [("D", "N", "V")] * 30 + [("V", "D", "N")] * 10
    earlier, both = Crf().fit(TAGS, old, labels[:30]), old.joined(new)

    def fitted(learner, given=labels):
        return dump_model(TAGS, Crf(), learner.fit(TAGS, both, given))

    afresh = fitted(Crf())
    assert fitted(Crf().continuing(earlier)) == afresh
    monkeypatch.setattr(Crf, "least_tokens_to_continue", 100)
    assert (later := fitted(Crf().continuing(earlier))) != afresh
    assert load_model(later).model.predict(both) == labels
    with_new_tag = [*labels[:-1], ("X", "D", "N")]
    assert fitted(Crf().continuing(earlier), with_new_tag) == fitted(Crf(), with_new_tag)
