"""One round on records: the items of a pool that are most worth labelling."""

from collections.abc import Sequence
from dataclasses import replace

from numpy.random import default_rng

from skimcoat.app.library.training import corpus_of
from skimcoat.models.confidence import without_prediction
from skimcoat.models.structures import Record
from skimcoat.selection.rounds import Method, run_round


def select(
    method: Method, training: Sequence[Record], pool: Sequence[Record], count: int, seed: int
) -> list[Record]:
    """Best first, each with its `reasons`."""
    labels, size = [record.label for record in training], min(count, len(pool))
    done = run_round(
        method, corpus_of(training), labels, corpus_of(pool), batch_size=size, rng=default_rng(seed)
    )
    return [_to_label(pool[pick.index], pick.reasons) for pick in done.picks[:size]]


def _to_label(record: Record, reasons: Sequence[str]) -> Record:
    """Without its label, or the file's other columns, from which the label could be read off."""
    dropped = ("conllu", "columns")
    extra = {key: value for key, value in without_prediction(record.extra).items() if key not in dropped}
    if record.label is not None and record.sentence.tags == record.label:
        del extra["tags"]
    return replace(record, label=None, extra=extra | {"reasons": list(reasons)})
