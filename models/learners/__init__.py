"""The registry of learners."""

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.options import from_spec, spec_name
from skimcoat.models.plugins import Registry, require
from skimcoat.models.protocols import Learner, Task
from skimcoat.models.tasks import task_for, tasks_of

LEARNERS: Registry[type[Learner]] = Registry(
    "skimcoat.learners", lambda learner: require(learner, "name", "summary", "tasks", "model_class", "window")
)


def learners_for(task: Task) -> list[type[Learner]]:
    """For any form of the task."""
    return [learner for learner in LEARNERS.values() if task_for(task, learner).name in learner.tasks]


def or_default(spec: str | None, default: str) -> str:
    return default if spec is None or spec.strip() in ("", "default") else spec


def get_learner(task: Task, spec: str | None) -> Learner:
    spec = or_default(spec, task.default_model)
    choices = learners_for(task)
    if (learner := LEARNERS.get(spec_name(spec))) and learner not in choices:
        served = " and ".join(dict.fromkeys(each.public_name for each in tasks_of(learner)))
        raise InputError(
            f"The model {quoted(learner.name)} is for {served}, not {task.public_name}. "
            f"Choose from {', '.join(choice.name for choice in choices)}."
        )
    return from_spec(spec, choices, "model", LEARNERS.failures)
