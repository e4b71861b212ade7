from skimcoat.models.corpus import Corpus
from skimcoat.models.structures import Sentence

SENTENCES = [Sentence(("a", "b"), ("X", "Y")), Sentence(("b",)), Sentence(("c", "a", "c"))]


def test_parts_hold_the_same_sentences_over_one_vocabulary():
    corpus = Corpus.of(SENTENCES)
    assert list(corpus) == SENTENCES
    assert list(corpus.take([2, 0, 2])) == [SENTENCES[2], SENTENCES[0], SENTENCES[2]]
    assert list(corpus.between(1, 10)) == SENTENCES[1:]
    assert corpus.take([1]).vocabulary is corpus.between(0, 1).vocabulary
