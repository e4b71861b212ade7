"""The labelled data of the studies."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skimcoat.models.formats import read_file
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Record
from skimcoat.models.tasks import get_task


class Data(NamedTuple):
    name: str
    task: Task
    train: Sequence[Record]
    test: Sequence[Record]

    def up_to(self, tokens: int) -> "Data":
        train, test = (
            [each for each in part if len(each.tokens) <= tokens] for part in (self.train, self.test)
        )
        return Data(f"{self.name}, up to {tokens} tokens", self.task, train, test)

    def first(self, train: int, test: int) -> "Data":
        return self._replace(train=self.train[:train], test=self.test[:test])


def ppattach(corpora: Path) -> Data:
    return _read(corpora / "ppattach", "attachment", "train.txt", "dev.txt", "test.txt")


def ewt(corpora: Path, column: str) -> Data:
    data = _read(corpora / "ewt", "tags", "train.conllu", "test.conllu", label_column=column)
    return data._replace(name=f"ewt, {column}")


def swahili_ner(corpora: Path) -> Data:
    return _read(corpora / "swahili-ner", "spans", "train.txt", "test.txt")


def wsj_trees(corpora: Path) -> Data:
    return _read(corpora / "wsj-trees", "brackets", "train.mrg", "test.mrg")


@cache
def _read(folder: Path, task_name: str, train: str, *tests: str, label_column: str | None = None) -> Data:
    task, options = get_task(task_name), ReadOptions(label_column=label_column, labelled=True)
    training, *testing = (read_file(folder / file, task, options) for file in (train, *tests))
    return Data(folder.name, task, training, [record for records in testing for record in records])
