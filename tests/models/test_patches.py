"""Patches, and units with a target and attributes."""

import json
import pickle

import pytest

from skimcoat.models.patches import Patch
from skimcoat.models.structures import DetailedUnit, Unit
from skimcoat.models.tasks import get_task

TOKENS = ("a", "b")
TREE = "(S (NP-SBJ (NN a)) (VB b))"
ARC = DetailedUnit(0, 1, "nsubj", 1, {"lemma": "a"})


@pytest.mark.parametrize(
    ("task", "label", "found", "proposed", "expected"),
    [
        ("tags", ["X", "Y"], [[0, 1, "X"]], [[0, 1, "Z"]], ["Z", "Y"]),
        ("tags", ["W", "Y"], [[0, 1, "X"]], [[0, 1, "Z"]], None),
        ("tags", ["X", "Y"], [[0, 1, "X"]], [], None),
        ("spans", [], [], [[0, 2, "X"]], [{"start": 0, "end": 2, "type": "X"}]),
        ("spans", [{"start": 1, "end": 2, "type": "Y"}], [], [[0, 2, "X"]], None),
        ("brackets", TREE, [[0, 1, "NP"]], [[0, 1, "PP"]], TREE.replace("NP", "PP")),
        ("brackets", TREE, [[0, 1, "/NN"]], [[0, 1, "PP"]], None),
    ],
)
def test_a_patch_applies_only_where_it_fits(task, label, found, proposed, expected):
    codec = get_task(task).codec
    patched = codec.patched(codec.read(label, TOKENS), TOKENS, Patch.from_json([found, proposed]))
    assert (None if patched is None else codec.write(patched)) == expected


def test_only_a_detailed_unit_has_more_in_json():
    patch = Patch((Unit(0, 1, "X"),), (ARC,))
    written = json.loads(json.dumps(patch))
    assert written == [[[0, 1, "X"]], [[0, 1, "nsubj", 1, [["lemma", "a"]]]]]
    assert Patch.from_json(written) == pickle.loads(pickle.dumps(patch)) == patch


def test_details_count_in_equality_and_outlast_a_rename():
    assert DetailedUnit(0, 1, "nsubj", 2, ARC.attributes) != ARC
    assert (ARC.named("obj").target, ARC.named("obj").attributes) == (1, (("lemma", "a"),))
