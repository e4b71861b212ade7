"""The encoders that the pages offer by name. Any other of their kind works too."""

from typing import NamedTuple


class Listed(NamedTuple):
    languages: str
    megabytes: int
    """To download."""
    speed: int
    """Words a CPU second, as `benchmarks/encoders.py --speeds` measures them with bfloat16."""


CATALOGUE = {
    "FacebookAI/xlm-roberta-base": Listed("100 languages", 1130, 1800),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": Listed("50 languages", 480, 4700),
    "sentence-transformers/all-MiniLM-L6-v2": Listed("English", 90, 12000),
}
