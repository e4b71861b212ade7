"""The registry of learners."""

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.learners.backoff import Backoff
from skimcoat.models.learners.collins import Collins
from skimcoat.models.learners.crf import Crf
from skimcoat.models.learners.logistic import Logistic
from skimcoat.models.learners.pltig import Pltig
from skimcoat.models.learners.tnt import Tnt, TntSmooth
from skimcoat.models.options import from_spec, spec_name
from skimcoat.models.protocols import Learner, Task

LEARNERS: tuple[type[Learner], ...] = (
    Logistic,
    Backoff,
    Crf,
    Tnt,
    TntSmooth,
    Collins,
    Pltig,
)


def learners_for(task: Task) -> list[type[Learner]]:
    return [learner for learner in LEARNERS if task.name in learner.tasks]


def or_default(spec: str | None, default: str) -> str:
    return default if spec is None or spec.strip() in ("", "default") else spec


def get_learner(task: Task, spec: str | None) -> Learner:
    spec = or_default(spec, task.default_model)
    choices = learners_for(task)
    for learner in LEARNERS:
        if learner.name == spec_name(spec) and learner not in choices:
            raise InputError(
                f"The model {quoted(learner.name)} is for {' and '.join(learner.tasks)}, not {task.name}. "
                f"Choose from {', '.join(choice.name for choice in choices)}."
            )
    return from_spec(spec, choices, "model")
