"""The registry of selectors. One name may have a class for each kind of model."""

from collections.abc import Iterable

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.options import from_spec, spec_name
from skimcoat.models.plugins import Registry, require
from skimcoat.models.protocols import Learner, Task
from skimcoat.selection.selector import Selector

SELECTORS: Registry[type[Selector]] = Registry(
    "skimcoat.selectors", lambda selector: require(selector, "name", "summary", "needs")
)


def selectors_for(learner: Learner | type[Learner]) -> list[type[Selector]]:
    return [selector for selector in SELECTORS.all if _serves(learner, selector.needs)]


def default_selector(task: Task, learner: Learner) -> str:
    """The task's default, or else the first selector that can work with the learner."""
    names = [selector.name for selector in selectors_for(learner)]
    return task.default_selector if spec_name(task.default_selector) in names else names[0]


def get_selector(learner: Learner, spec: str) -> Selector:
    choices = selectors_for(learner)
    names = [choice.name for choice in choices]
    refusal = f"The selector {quoted(spec)} cannot work with the model {quoted(learner.name)}."
    if spec_name(spec) not in names and spec_name(spec) in SELECTORS:
        raise InputError(f"{refusal} Choose from {', '.join(names)}.")
    selector = from_spec(spec, choices, "selector", SELECTORS.failures)
    if not _serves(learner, selector.needs_as_set()):
        raise InputError(f"{refusal} Without the options, {quoted(selector.name)} can.")
    return selector


def _serves(learner: Learner | type[Learner], needs: Iterable[type]) -> bool:
    return all(issubclass(learner.model_class, capability) for capability in needs)
