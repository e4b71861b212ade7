"""The dependency parser beside UDPipe 1, in CPU time: python benchmarks/dependencies.py CORPORA

Both are trained on train and given the gold words, with strings in and out. UDPipe has its default settings
and trains no tokeniser. Its models and their training times are kept in .udpipe/.

With --encoder, it measures `graph` with and without that encoder instead. Times leave out the encoding.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from kept_encodings import encoded
from ufal import udpipe

from skimcoat.models.corpus import Corpus
from skimcoat.models.formats import read_file
from skimcoat.models.learners.graph import Graph, GraphModel
from skimcoat.models.pool import summarise
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.scoring import evaluate
from skimcoat.models.structures import GivenCells, Label, Record, Sentence, WordLabel
from skimcoat.models.tasks import get_task

TASK = get_task("dependencies")
CACHE = Path(__file__).parents[1] / ".udpipe"
CORPORA = ("welsh", "tamil", "ewt")
SCORES = ("upos", "feats", "lemmas", "uas", "las")
LEAST_SECONDS = 2.0
SAMPLE = 50

Texts = Sequence[tuple[str, ...]]
Labelled = tuple[Corpus, list[Label]]


class Trained(NamedTuple):
    parse: Callable[[Texts], Sequence[Label]]
    seconds: float


def split(records: Sequence[Record]) -> Labelled:
    return Corpus.of(Sentence(record.tokens) for record in records), [record.label for record in records]


def fit(train: Sequence[Record]) -> GraphModel:
    """The pool is the text of train, and summarising it counts as training."""
    corpus, labels = split(train)
    return Graph().with_pool(summarise(corpus)).fit(TASK, corpus, labels)


def train_udpipe(path: Path, model: Path) -> None:
    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText(path.read_text(encoding="utf-8"))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.append(sentence)
    started, error = time.process_time(), udpipe.ProcessingError()
    content = udpipe.Trainer.train("morphodita_parsito", sentences, udpipe.Sentences(), "none", "", "", error)
    if error.occurred():
        raise SystemExit(f"UDPipe failed on {path}: {error.message}")
    CACHE.mkdir(exist_ok=True)
    model.write_bytes(content)
    model.with_suffix(".json").write_text(json.dumps({"seconds": time.process_time() - started}))


def udpipe_for(folder: Path) -> Trained:
    path = CACHE / f"{folder.name}.udpipe"
    if not path.with_suffix(".json").exists():
        train_udpipe(folder / "train.conllu", path)
    model = udpipe.Model.load(str(path))

    def parse(tokens: Sequence[str]) -> Label:
        sentence = udpipe.Sentence()
        for token in tokens:
            sentence.addWord(token)
        model.tag(sentence, model.DEFAULT)
        model.parse(sentence, model.DEFAULT)
        return tuple(
            WordLabel(word.head, word.deprel, word.upostag, word.lemma, word.feats or None)
            for word in list(sentence.words)[1:]
        )

    seconds = json.loads(path.with_suffix(".json").read_text())["seconds"]
    return Trained(lambda texts: list(map(parse, texts)), seconds)


def report(name: str, trained: Trained, test: Sequence[Record]) -> float:
    """Prints a row of the table. Returns words a second."""
    texts, started, passes = [record.tokens for record in test], time.process_time(), 0
    while (spent := time.process_time() - started) < LEAST_SECONDS:
        labels, passes = trained.parse(texts), passes + 1
    speed = passes * sum(map(len, texts)) / spent
    scores = evaluate(TASK, [record.label for record in test], labels)
    figures = " | ".join(f"{scores[key]:.1f}" for key in SCORES)
    print(f"| {name} | {figures} | {trained.seconds:.1f} | {speed:,.0f} |", flush=True)
    return speed


def milliseconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    action(*arguments)
    return 1000 * (time.process_time() - started)


def while_labelling(learner: Graph, model: GraphModel, train: Labelled, test: Labelled) -> str:
    live = learner.live(TASK, model, *train)
    parsing, learning = [], []
    for index in range(0, len(test[1]), max(len(test[1]) // SAMPLE, 1)):
        corpus, labels = test[0].between(index, index + 1), [label := test[1][index]]
        given = [GivenCells(*label[0][:2]), *[GivenCells()] * (len(label) - 1)]
        parsing.append(milliseconds(model.suggest, corpus, [given]))
        learning.append(milliseconds(live.learn, corpus, labels))
    return (
        f"a parse around a given arc takes {median(parsing):.0f} ms (at most {max(parsing):.0f}), "
        f"and learning a tree {median(learning):.0f} ms (at most {max(learning):.0f})"
    )


def calibration(model: GraphModel, corpus: Corpus, labels: Sequence[Label]) -> str:
    analyses = model.analyse(corpus)
    chances = np.concatenate([analysis.chances for analysis in analyses])
    gold, found = (
        np.array([word[:5] for label in each for word in label], object)
        for each in (labels, [analysis.label for analysis in analyses])
    )
    right, doubtful = gold == found, np.zeros(gold.shape, np.bool_)
    for first, (_, hints) in zip(corpus.offsets, model.suggest(corpus), strict=False):
        for word, cell in hints["doubtful"]:
            doubtful[first + word, GivenCells._fields.index(cell)] = True
    return (
        f"heads have a mean marginal of {chances[:, 0].mean():.1%}, and {right[:, 0].mean():.1%} are right; "
        f"{doubtful.mean():.0%} of cells are doubtful, "
        f"and hold {doubtful[~right].mean():.0%} of the mistakes"
    )


def measure(folder: Path, part: str, beside_udpipe: bool) -> list[str]:
    """Prints the corpus's rows. Returns further findings."""
    train, test = (read_file(folder / f"{each}.conllu", TASK, ReadOptions()) for each in ("train", part))
    fit(train[:200]).suggest(split(test[:5])[0])  # loads the kernels
    started = time.process_time()
    model = fit(train)
    ours = Trained(
        lambda texts: model.predict(Corpus.of(map(Sentence, texts))), time.process_time() - started
    )
    speed = report(f"{folder.name}, `graph`", ours, test)
    findings = [while_labelling(Graph(), model, split(train), split(test)), calibration(model, *split(test))]
    if beside_udpipe:
        rival = udpipe_for(folder)
        times = speed / report(f"{folder.name}, UDPipe 1", rival, test)
        findings.append(
            f"{rival.seconds / ours.seconds:.0f} times as fast to train, and {times:.1f} to parse"
        )
    return [f"{folder.name}: {finding}." for finding in findings]


def measure_encoder(folder: Path, part: str, encoder: str, trees: int | None, keep: Path | None) -> list[str]:
    """As `measure`. Fewer trees are a random sample, and the pool is still the whole text of train."""

    def read(name: str) -> tuple[Sequence[Record], Labelled]:
        corpus, labels = split(records := read_file(folder / f"{name}.conllu", TASK, ReadOptions()))
        return records, (encoded(corpus, encoder, keep, f"{folder.name}-{name}"), labels)

    def row(learner: Graph, name: str) -> GraphModel:
        started = time.process_time()
        model = learner.fit(TASK, *train)
        trained = Trained(lambda _: model.predict(test[0]), time.process_time() - started)
        report(f"{folder.name}, {len(chosen):,} trees, {name}", trained, records)
        return model

    (_, (corpus, labels)), (records, test) = read("train"), read(part)
    chosen = np.random.default_rng(0).permutation(len(labels))[:trees] if trees else range(len(labels))
    train = corpus.take(chosen), [labels[index] for index in chosen]
    learner = Graph(encoder=encoder).with_pool(summarise(corpus))
    learner.fit(TASK, corpus.between(0, 1), labels[:1]).suggest(corpus.between(0, 1))  # loads the libraries
    row(learner.without_encoder(TASK), "no encoder")
    model = row(learner, "with the encoder")
    findings = while_labelling(learner, model, train, test), calibration(model, *test)
    return [f"{folder.name}: {finding}." for finding in findings]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds the corpora")
    parser.add_argument("--corpus", nargs="+", default=CORPORA)
    parser.add_argument("--udpipe", nargs="*", default=CORPORA[:2], help="on ewt it trains for over an hour")
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--encoder", help="such as FacebookAI/xlm-roberta-base")
    parser.add_argument("--trees", type=int, help="with --encoder: train on so many")
    parser.add_argument("--keep", type=Path, help="with --encoder: a folder that keeps its vectors")
    arguments = parser.parse_args()
    print("| | UPOS | Features | Lemmas | UAS | LAS | Training, s | Words a second |\n|---|" + "--:|" * 7)
    if arguments.encoder:
        options = arguments.part, arguments.encoder, arguments.trees, arguments.keep
        found = [
            each for name in arguments.corpus for each in measure_encoder(arguments.corpora / name, *options)
        ]
        print("", *found, sep="\n")
        return
    findings = [
        finding
        for name in arguments.corpus
        for finding in measure(arguments.corpora / name, arguments.part, name in arguments.udpipe)
    ]
    print("", *findings, sep="\n")


if __name__ == "__main__":
    main()
