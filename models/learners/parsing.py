"""What any parser's suggestions share."""

from collections.abc import Mapping

from skimcoat.models.structures import Constituent, Tree
from skimcoat.models.trees import constituents

_SURE = 0.9


def doubtful(tree: Tree, marginals: Mapping[Constituent, float]) -> list[Constituent]:
    return [each for each in dict.fromkeys(constituents(tree)) if marginals.get(each, 1) < _SURE]
