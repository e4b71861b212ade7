"""The registry of selectors. One name may have a class for each kind of model."""

from collections.abc import Iterable

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.options import from_spec, spec_name
from skimcoat.models.protocols import Learner
from skimcoat.selection.selector import Selector
from skimcoat.selection.selectors.baselines import Random, Sequential
from skimcoat.selection.selectors.committee import QuadCommittee, TokenCommittee
from skimcoat.selection.selectors.confidence import Hybrid, QuadConfidence
from skimcoat.selection.selectors.count import Count, CountUncertainty
from skimcoat.selection.selectors.coverage import Coverage, CoverageUncertainty, TwoStage
from skimcoat.selection.selectors.gaps import QuadGaps, TokenGaps
from skimcoat.selection.selectors.novelty import BackoffGain, Novelty
from skimcoat.selection.selectors.tree_committee import TreeCommittee
from skimcoat.selection.selectors.tree_confidence import TreeConfidence
from skimcoat.selection.selectors.tree_entropy import TreeEntropy, TreeUncertainty
from skimcoat.selection.selectors.tree_gaps import TreeGaps
from skimcoat.selection.selectors.uncertainty import QuadUncertainty, TokenUncertainty

SELECTORS: tuple[type[Selector], ...] = (
    QuadGaps,
    TokenGaps,
    TreeGaps,
    TwoStage,
    QuadUncertainty,
    TokenUncertainty,
    TreeUncertainty,
    QuadCommittee,
    TokenCommittee,
    TreeCommittee,
    Hybrid,
    QuadConfidence,
    Novelty,
    BackoffGain,
    Count,
    CountUncertainty,
    Coverage,
    CoverageUncertainty,
    TreeEntropy,
    TreeConfidence,
    Random,
    Sequential,
)


def selectors_for(learner: Learner | type[Learner]) -> list[type[Selector]]:
    return [selector for selector in SELECTORS if _serves(learner, selector.needs)]


def get_selector(learner: Learner, spec: str) -> Selector:
    choices = selectors_for(learner)
    names = [choice.name for choice in choices]
    refusal = f"The selector {quoted(spec)} cannot work with the model {quoted(learner.name)}."
    if spec_name(spec) not in names and any(spec_name(spec) == other.name for other in SELECTORS):
        raise InputError(f"{refusal} Choose from {', '.join(names)}.")
    selector = from_spec(spec, choices, "selector")
    if not _serves(learner, selector.needs_as_set()):
        raise InputError(f"{refusal} Without the options, {quoted(selector.name)} can.")
    return selector


def _serves(learner: Learner | type[Learner], needs: Iterable[type]) -> bool:
    return all(issubclass(learner.model_class, capability) for capability in needs)
