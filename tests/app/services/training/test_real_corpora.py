"""The loop on real corpora. benchmarks/loop.py also runs it on the two slower ones."""

import pytest

from support.scripted import score_after


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "corpus", "floor"), [("attachment", "ppattach", 76), ("spans", "swahili-ner", 75)]
)
def test_the_loop_trains_a_good_model(sqlite_server, corpora, tmp_path, task, corpus, floor):
    train, test = (corpora / corpus / name for name in ("train.txt", "test.txt"))
    assert score_after(sqlite_server, task, train, test, 1000, tmp_path) >= floor
