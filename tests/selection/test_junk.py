"""Junk must not flood the default selector's picks."""

import numpy as np
import pytest

from skimcoat.models.corpus import Corpus
from skimcoat.models.formats import read_file
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.structures import Sentence
from skimcoat.models.tasks import get_task
from skimcoat.selection.redundancy import typicality
from skimcoat.selection.rounds import configure, run_round
from support.made_up import corpus_of

FILES = {"attachment": "ppattach/dev.txt", "tags": "ewt/dev.conllu", "spans": "swahili-ner/dev.txt"}
LABELLED, CLEAN, JUNK = 200, 700, 35


@pytest.fixture
def records(corpora):
    return lambda task: read_file(corpora / FILES[task], get_task(task), ReadOptions(labelled=True))


def junk(kind, like, foreign, rng):
    """Items as long as those that they are `like`."""
    text = [word for record in foreign for word in record.tokens]
    for place, record in enumerate(like):
        length = len(record.tokens)
        if kind == "table":
            yield [f"{number:.2f}" for number in rng.uniform(0, 999, length)]
        elif kind == "foreign":
            yield text[200 * place :][:length]
        else:
            yield [*like[0].tokens[:-1], f"x{place}"]


def junk_picked(records, task, kind, selector):
    rng, clean = np.random.default_rng(0), records(task)
    clean = [clean[place] for place in rng.permutation(len(clean))]
    labelled, pool, like = clean[:LABELLED], clean[LABELLED:][:CLEAN], clean[-JUNK:]
    added = junk(kind, like, records("tags" if task == "spans" else "spans"), rng)
    _, picks = run_round(
        configure(get_task(task), None, selector),
        Corpus.of(record.sentence for record in labelled),
        [record.label for record in labelled],
        Corpus.of([*(record.sentence for record in pool), *(Sentence(tuple(words)) for words in added)]),
        batch_size=100,
        rng=rng,
    )
    return sum(pick.index >= CLEAN for pick in picks)


@pytest.mark.parametrize("task", FILES)
@pytest.mark.parametrize("kind", ["table", "foreign", "duplicate"])
def test_junk_gets_no_more_than_its_share_of_the_picks(records, task, kind):
    assert junk_picked(records, task, kind, None) <= 5


def test_uncertainty_alone_is_flooded(records):
    assert junk_picked(records, "tags", "foreign", "uncertainty") > 15


def test_a_pool_without_letters_is_all_typical():
    assert typicality(corpus_of("1 2", "3"), np.ones(3)).tolist() == [1, 1]
