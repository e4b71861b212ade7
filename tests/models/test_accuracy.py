import pytest

from skimcoat.models.corpus import Corpus
from skimcoat.models.formats import read_file
from skimcoat.models.learners import get_learner
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.scoring import evaluate
from skimcoat.models.tasks import get_task


def read(path, task):
    records = read_file(path, task, ReadOptions(labelled=True))
    return Corpus.of(record.sentence for record in records), [record.label for record in records]


@pytest.mark.parametrize(
    ("name", "suffix", "task", "floors"),
    [
        ("ppattach", ".txt", "attachment", {"backoff": 84.1, "logistic": 84.5}),
        ("ewt", ".conllu", "tags", {"tnt": 92.4, "tnt-smooth": 92.9, "crf": 94.3}),
        ("swahili-ner", ".txt", "spans", {"tnt": 81.5, "tnt-smooth": 82.0, "crf": 88.5}),
    ],
)
@pytest.mark.slow
def test_score_when_trained_on_all_of_a_corpus(corpora, name, suffix, task, floors):
    task = get_task(task)
    training, (corpus, gold) = (read(corpora / name / f"{part}{suffix}", task) for part in ("train", "test"))
    for spec, floor in floors.items():
        predicted = get_learner(task, spec).fit(task, *training).predict(corpus)
        assert evaluate(task, gold, predicted)["score"] >= floor, spec
