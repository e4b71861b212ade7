"""Pairing a prediction's units with the right ones."""

from skimcoat.models.tasks import TASKS


def paired(task, tokens, gold, predicted):
    task = TASKS[task]
    labels = [
        None if label is None else task.codec.read(label, tokens.split()) for label in (gold, predicted)
    ]
    return list(task.scorer.pairs(*labels))


def test_a_span_with_other_edges_is_missed_and_invented():
    gold = [{"start": 0, "end": 2, "type": "PER"}, {"start": 3, "end": 4, "type": "LOC"}]
    found = [{"start": 0, "end": 1, "type": "PER"}, {"start": 3, "end": 4, "type": "ORG"}]
    assert paired("spans", "a b c d", gold, found) == [
        (0, 1, None, "PER"),
        (0, 2, "PER", None),
        (3, 4, "LOC", "ORG"),
    ]


def test_a_tag_never_pairs_with_a_phrase_over_the_same_word():
    found = paired("brackets", "a b", "(S (NP (NN a)) (VP (VB b)))", "(S (VB a) (S (ADVP (VP (VB b)))))")
    task = TASKS["brackets"]
    noun, verb = (
        unit.name for unit in task.codec.units(task.codec.read("(S (NN a) (VB b))", ["a", "b"]))[1:]
    )
    assert [pair for pair in found if pair.gold != pair.predicted] == [
        (0, 1, noun, verb),
        (0, 1, "NP", None),
        (1, 2, None, "ADVP"),
        (1, 2, None, "S"),
    ]


def test_no_prediction_misses_everything():
    assert paired("tags", "a b", ["X", "Y"], None) == [(0, 1, "X", None), (1, 2, "Y", None)]
