"""The taggers beside NLTK's TnT and CRFsuite, in CPU time: python benchmarks/taggers.py CORPORA

Tagging is timed with strings in and out. CRFsuite gets the features of `crf`, and making them counts.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import pycrfsuite
from nltk.tag.tnt import TnT

from skimcoat.models.corpus import Corpus
from skimcoat.models.formats import read_file
from skimcoat.models.learners import get_learner
from skimcoat.models.learners.crf.features import TEMPLATES, View
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.scoring import evaluate
from skimcoat.models.structures import Record, Sentence
from skimcoat.models.tasks import get_task

TAGS = get_task("tags")
FILES = {"wsj-pos": (".txt", "2"), "ewt": (".conllu", "upos")}
LEAST_SECONDS = 1.0

Texts = Sequence[Sequence[str]]
Tagger = Callable[[Texts], Texts]


def ours(name: str, train: Sequence[Record]) -> Tagger:
    corpus = Corpus.of(record.sentence for record in train)
    model = get_learner(TAGS, name).fit(TAGS, corpus, [record.label for record in train])
    model.predict(corpus.take([0]))
    return lambda texts: model.predict(Corpus.of(map(Sentence, texts)))


def nltk_tnt(train: Sequence[Record]) -> Tagger:
    tagger = TnT(C=True)
    tagger.train([list(zip(record.tokens, record.label, strict=True)) for record in train])
    return lambda texts: [[tag for _, tag in tagger.tag(list(tokens))] for tokens in texts]


def crfsuite(train: Sequence[Record]) -> Tagger:
    trainer = pycrfsuite.Trainer("lbfgs", {"c2": 0.1, "max_iterations": 100}, verbose=False)
    for record in train:
        trainer.append(features(record.tokens), record.label)
    tagger = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        tagger.open(f"{folder}/model")
    return lambda texts: [tagger.tag(features(tokens)) for tokens in texts]


def features(tokens: Sequence[str]) -> list[list[str]]:
    edge = [["<>"] * len(View)] * 2
    words, templates = [*edge, *map(views, tokens), *edge], list(enumerate(TEMPLATES.tolist()))
    return [
        [
            f"{kind} {words[place + offset][view]} {words[place + other][other_view]}"
            for kind, (offset, view, other, other_view) in templates
        ]
        for place in range(2, len(tokens) + 2)
    ]


@cache
def views(word: str) -> list[str]:
    lower = word.lower()
    shape = "".join("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word)
    ends = [lower[-length:] if len(word) >= length else "" for length in range(1, 5)]
    starts = [lower[:length] if len(word) >= length else "" for length in range(1, 5)]
    return ["", word, lower, re.sub(r"(.)\1+", r"\1", shape), shape[:6], *ends, *starts]


def tokens_per_second(tagger: Tagger, texts: Texts) -> tuple[float, Texts]:
    started, passes = time.process_time(), 0
    while (spent := time.process_time() - started) < LEAST_SECONDS:
        tags, passes = tagger(texts), passes + 1
    return passes * sum(map(len, texts)) / spent, tags


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds the corpus")
    parser.add_argument("--corpus", choices=FILES, default="wsj-pos")
    parser.add_argument("--sentences", type=int, help="train on the first so many")
    arguments = parser.parse_args()
    suffix, column = FILES[arguments.corpus]
    options = ReadOptions(label_column=column, labelled=True)
    train, test = (
        read_file(arguments.corpora / arguments.corpus / f"{part}{suffix}", TAGS, options)
        for part in ("train", "test")
    )
    trainers = {"NLTK's TnT": nltk_tnt, "CRFsuite": crfsuite}
    trainers |= {f"`{name}`": partial(ours, name) for name in ("tnt", "tnt-smooth", "crf")}
    print("| Tagger | Training, s | Tokens per second | Times NLTK's | Accuracy |\n|---|---|---|---|---|")
    speeds = []
    for name, trainer in trainers.items():
        trainer(train[:20])  # loads the kernels
        started = time.process_time()
        tagger = trainer(train[: arguments.sentences])
        seconds = time.process_time() - started
        speed, tags = tokens_per_second(tagger, [record.tokens for record in test])
        speeds.append(speed)
        score = evaluate(TAGS, [record.label for record in test], list(map(tuple, tags)))["score"]
        print(
            f"| {name} | {seconds:.1f} | {speed:,.0f} | {speed / speeds[0]:.1f} | {score:.2f} |", flush=True
        )


if __name__ == "__main__":
    main()
