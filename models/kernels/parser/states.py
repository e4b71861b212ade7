"""An item's state, packed into one integer.

A phrase starts from its head child, takes its right modifiers, stops, takes its left ones and stops again.
That is the only order, so each lexicalised tree has one derivation.
"""

from skimcoat.models.kernels.compiled import step

RIGHT, LEFT, DONE, GOAL = range(4)
"""The kinds of item. The first two are open on that side, and also number the sides."""
NOTHING, CONJUNCTION, SEPARATOR, OTHER = range(4)
"""The classes of the previous modifier."""
VERB_BETWEEN = 4
"""Added to that class to make a distance."""

Field = tuple[int, int]
"""The lowest bit, and the number of bits."""
KIND = (0, 2)
LABEL = (2, 13)
CHILD = (15, 13)
"""The head child's label."""
HEAD = (28, 9)
"""The head word and tag, as an entry of `Words`."""
FRAME = (37, 13)
"""The arguments still to come on the open side. In a base phrase, the previous child's label."""
DISTANCE = (50, 9)
"""In a base phrase, the previous child's entry."""
HAS_VERB = (59, 1)
BARE = (60, 1)
"""The phrase has no child but its head so far."""
MET = (61, 2)
"""A bit for each category that is required over this span and that the item already has there."""


@step
def get(state: int, field: Field) -> int:
    return (state >> field[0]) & ((1 << field[1]) - 1)


@step
def put(state: int, field: Field, value: int) -> int:
    return state & ~(((1 << field[1]) - 1) << field[0]) | value << field[0]


@step
def only(state: int, field: Field) -> int:
    return state & ((1 << field[1]) - 1) << field[0]
