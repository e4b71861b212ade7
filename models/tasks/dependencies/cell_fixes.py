"""The columns of a word that a search asks about and a fix sets."""

from collections.abc import Mapping
from functools import partial

from skimcoat.models.errors import InputError, quoted, unknown
from skimcoat.models.patches import Patch
from skimcoat.models.structures import Json
from skimcoat.models.tasks.dependencies.cells import Cell, features_of, value_of, with_value
from skimcoat.models.tasks.dependencies.codec import (
    Words,
    column_of,
    misplaces_root,
    read_value,
    word_units,
)
from skimcoat.models.tasks.word_columns import NO_VALUE, CellChange, Setter, WordColumns


class DependencyColumns(WordColumns):
    titles: Mapping[str, str] = {
        "lemma": "Lemma",
        "upos": "Part of speech",
        "feats": "Features",
        "relation": "Relation",
    }
    note = (
        "A fix changes hits of one word that have another value. "
        "It gives root to no word with a head, and takes it from no word without one."
    )

    def column_of(self, name: str) -> str:
        return column_of(name)

    def column_to_set(self, searched_name: str, value: str) -> str | None:
        return "feats" if "=" in value else super().column_to_set(searched_name, value)

    def setter(self, column: str, text: str) -> Setter:
        if column not in self.titles:
            raise unknown("column", column, self.titles)
        if not text:
            raise InputError(f"Give the value to set. {NO_VALUE} empties a lemma or the features.")
        if column in ("upos", "relation") and column_of(text) != column:
            raise InputError(
                f"{quoted(text)} is no {self.titles[column].lower()}. A relation is in small letters and "
                "a part of speech in capitals, and neither can take the place of the other."
            )
        values = _read_features(text) if column == "feats" else {"": read_value(column, text) or None}
        return partial(_change, column, values)


def _read_features(text: str) -> dict[str, str | None]:
    """Number=Plur sets one feature, and Number= removes it. The empty name stands for all."""
    if text == NO_VALUE:
        return {"": None}
    given = text.split("|")
    removed = [each for each in given if each.endswith("=")]
    checked = features_of(read_value("feats", "|".join(each + "X" * (each in removed) for each in given)))
    return {name: None if f"{name}=" in removed else value for name, value in checked.items()}


def _change(column: str, values: Mapping[str, Json], label: Words, index: int) -> CellChange | None:
    old = new = label[index]
    for feature, value in values.items():
        new = with_value(new, Cell(index, column, feature), value)
    if new == old or misplaces_root(new) > misplaces_root(old):
        return None
    pairs = zip(word_units(index, old), word_units(index, new), strict=True)
    [(found, proposed)] = [(one, other) for one, other in pairs if one != other]
    replaced = [
        f"{feature}={value}" if feature else value
        for feature in values
        if (value := value_of(old, Cell(index, column, feature)))
    ]
    return CellChange(Patch((found,), (proposed,)), "|".join(replaced) or NO_VALUE)
