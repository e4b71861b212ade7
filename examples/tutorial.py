"""Supplies docs/tutorial.md with raw text, and stands in for its annotator.

    python tutorial.py text >news.txt
    SKIMCOAT_TOKEN=... python tutorial.py label URL PROJECT COUNT

The text is the demo's fiction, and the labels that it sends are model-labelled.
"""

import json
import os
import re
import sys
from importlib.resources import files
from itertools import accumulate

import skimcoat

BATCH = 25
lines = (files("skimcoat") / "app" / "samples" / "spans.jsonl").read_text(encoding="utf-8").splitlines()
SAMPLES = {"".join(record["tokens"]): record for record in map(json.loads, lines)}


def text_of(tokens):
    text = re.sub(r'" (.*?) "', r'"\1"', " ".join(tokens))
    return re.sub(r" (?=[.,;:?!']|n't)", "", text)


def label_for(tokens):
    """The sample's spans, moved onto the tokens that the import made."""
    sample = SAMPLES["".join(tokens)]
    theirs, ours = (list(accumulate(map(len, each), initial=0)) for each in (sample["tokens"], tokens))
    return [
        {
            "start": sum(offset <= theirs[span["start"]] for offset in ours) - 1,
            "end": sum(offset < theirs[span["end"]] for offset in ours),
            "type": span["type"],
        }
        for span in sample["label"]
    ]


def label(url, name, count):
    project = skimcoat.Client(url, os.environ["SKIMCOAT_TOKEN"], progress=False).project(name)
    for done in range(0, count, BATCH):
        items = project.lease(min(BATCH, count - done))
        project.annotate_many({"id": item["id"], "label": label_for(item["tokens"])} for item in items)
        summary = project.wait_for_round()
        print(f"{summary['labelled']} of {summary['items']} labelled")


match sys.argv[1:]:
    case ["text"]:
        print(*(text_of(sample["tokens"]) for sample in SAMPLES.values()), sep="\n")
    case ["label", url, name, count]:
        label(url, name, int(count))
    case _:
        sys.exit(__doc__)
