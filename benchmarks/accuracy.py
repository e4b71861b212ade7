"""Each model's score when trained on all of a corpus: python benchmarks/accuracy.py CORPORA [--split dev]"""

import argparse
from pathlib import Path

from skimcoat.models.corpus import Corpus
from skimcoat.models.formats import read_file
from skimcoat.models.learners import learners_for
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.scoring import evaluate
from skimcoat.models.structures import Label
from skimcoat.models.tasks import get_task

CORPORA = (("ppattach", "attachment", ".txt"), ("ewt", "tags", ".conllu"), ("swahili-ner", "spans", ".txt"))


def read(path: Path, task: Task) -> tuple[Corpus, list[Label]]:
    records = read_file(path, task, ReadOptions(labelled=True))
    return Corpus.of(record.sentence for record in records), [record.label for record in records]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds ppattach, ewt and swahili-ner")
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    arguments = parser.parse_args()
    print(f"| Corpus | Model | Measure | Score on {arguments.split} |\n|---|---|---|---|")
    for name, task_name, suffix in CORPORA:
        task = get_task(task_name)
        training = read(arguments.corpora / name / f"train{suffix}", task)
        corpus, gold = read(arguments.corpora / name / f"{arguments.split}{suffix}", task)
        for learner in learners_for(task):
            score = evaluate(task, gold, learner().fit(task, *training).predict(corpus))["score"]
            print(f"| {name} | `{learner.name}` | {task.scorer.name} | {score:.2f} |")


if __name__ == "__main__":
    main()
