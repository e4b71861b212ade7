"""Behaviour that several models share."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np


class PicklesFieldsOnly:
    """For a dataclass whose cached properties are large, and quicker to make again than to send."""

    def __getstate__(self: Any) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


@dataclass(frozen=True, eq=False)
class Resampled:
    """Makes a model `Perturbable`. It must draw its estimates with `_rng`, where there is one."""

    seed: int | None = field(default=None, kw_only=True)

    def perturbed(self, rng: np.random.Generator) -> Self:
        return replace(self, seed=int(rng.integers(2**63)))

    def _rng(self) -> np.random.Generator | None:
        return None if self.seed is None else np.random.default_rng(self.seed)
