"""Whether `datasets.load_dataset` and `spacy convert` take a release, and give back the same spans.

Usage: python benchmarks/release_tools.py CORPORA --python PYTHON [--corpus swahili-ner]

PYTHON has the packages `datasets` and `spacy`, which are too large for Skimcoat's own environment.
Nothing is fetched from a hub.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import skimcoat

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import Server, checked

Sentences = list[tuple[tuple[str, ...], tuple[tuple[int, int, str], ...]]]

# Each prints, for every split, its sentences as tokens and spans. spaCy turns the tags into spans.
READERS = {
    "load_dataset, the preset": """
from datasets import load_dataset
from spacy.training.iob_utils import iob_to_biluo, tags_to_entities
for name, split in load_dataset(os.getcwd()).items():
    names = split.features["ner_tags"].feature.names
    spans = lambda row: tags_to_entities(iob_to_biluo([names[tag] for tag in row["ner_tags"]]))
    found[name.replace("validation", "dev")] = [
        (row["tokens"], [(start, end + 1, kind) for kind, start, end in spans(row)]) for row in split
    ]
""",
    "load_dataset, jsonl/": """
from datasets import load_dataset
for name, split in load_dataset("json", data_files={each: f"jsonl/{each}.jsonl" for each in found}).items():
    spans = lambda row: [(span["start"], span["end"], span["type"]) for span in row["label"]]
    found[name] = [(row["tokens"], spans(row)) for row in split]
""",
    "spacy convert, columns/": """
import subprocess, spacy
from spacy.tokens import DocBin
for name in found:
    convert = ["convert", f"columns/{name}.txt", ".", "--converter", "ner", "--n-sents", "1"]
    subprocess.run([sys.executable, "-m", "spacy", *convert], check=True, stdout=sys.stderr)
    found[name] = [
        ([token.text for token in doc], [(span.start, span.end, span.label_) for span in doc.ents])
        for doc in DocBin().from_disk(f"{name}.spacy").get_docs(spacy.blank("xx").vocab)
    ]
""",
}


def source_sentences(*files: Path) -> Sentences:
    return [
        (
            tuple(record["tokens"]),
            tuple((span["start"], span["end"], span["type"]) for span in record["label"]),
        )
        for file in files
        for record in skimcoat.read(file, "spans")
    ]


def make_release(corpus: Path, data: Path) -> ZipFile:
    with Server(data) as server:
        project = server.project("spans", model="tnt")
        for name, mode in (("train", "labelled"), ("test", "test")):
            with (corpus / f"{name}.txt").open("rb") as file:
                upload = {"files": {"file": file}, "params": {"as": mode, "wait": True}, "timeout": 600}
                checked(project.call("POST", "/imports", **upload))
        project.settled()
        answer = project.call("GET", "/release?preset=huggingface", timeout=3600)
        return ZipFile(BytesIO(answer.raise_for_status().content))


def read_with(python: str, reader: str, folder: Path) -> dict[str, Sentences]:
    start = "import json, os, sys\nfound = dict.fromkeys(['train', 'dev', 'test'])"
    program = f"{start}{reader}print(json.dumps(found))"
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(folder.parent / "cache")}
    done = subprocess.run(
        [python, "-c", program], cwd=folder, env=os.environ | offline, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return {
        name: [(tuple(tokens), tuple(map(tuple, spans))) for tokens, spans in sentences]
        for name, sentences in json.loads(done.stdout).items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--python", required=True)
    parser.add_argument("--corpus", default="swahili-ner")
    arguments = parser.parse_args()
    corpus, equal = arguments.corpora / arguments.corpus, []
    wanted = Counter(source_sentences(corpus / "train.txt", corpus / "test.txt"))
    with tempfile.TemporaryDirectory() as scratch:
        make_release(corpus, Path(scratch)).extractall(folder := Path(scratch) / "release")
        for name, reader in READERS.items():
            splits = read_with(arguments.python, reader, folder)
            found = Counter(sentence for split in splits.values() for sentence in split)
            sizes = ", ".join(f"{split} {len(sentences):,}" for split, sentences in splits.items())
            spans = sum(len(spans) for _, spans in found.elements())
            equal.append(found == wanted)
            print(f"{name}: {sizes}; {spans:,} spans; {'equal to' if equal[-1] else 'NOT'} the source's")
    sys.exit(not all(equal))


if __name__ == "__main__":
    main()
