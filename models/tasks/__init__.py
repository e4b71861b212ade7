"""The registry of tasks."""

from collections.abc import Iterable

from skimcoat.models.errors import InputError, unknown
from skimcoat.models.protocols import Learner, PartialTask, Task
from skimcoat.models.structures import Label
from skimcoat.models.tasks.attachment import Attachment
from skimcoat.models.tasks.brackets import Brackets, PartialBrackets
from skimcoat.models.tasks.spans import Spans
from skimcoat.models.tasks.tags import Tags

_ALL: tuple[Task, ...] = (Attachment(), Tags(), Spans(), Brackets())
TASKS = {task.name: task for task in _ALL}
PARTIAL: dict[str, PartialTask] = {task.name: task for task in (PartialBrackets(),)}
"""The forms that tasks take where a label may leave things open. Each has its own score and defaults."""


def get_task(name: str, partial: bool = False) -> Task:
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    if partial and name not in PARTIAL:
        raise InputError(f"Partial labels are for {' and '.join(PARTIAL)}, not {name}. Leave them off.")
    return PARTIAL[name] if partial else TASKS[name]


def task_for(task: Task, learner: Learner | type[Learner]) -> Task:
    """The form of the task that the learner is trained in and judged by."""
    return task if task.partial == learner.partial else get_task(task.name, learner.partial)


def task_of(name: str, labels: Iterable[Label | None]) -> Task:
    """The task in its partial form, if any of the labels needs that."""
    try:
        for label in labels:
            if label is not None:
                TASKS[name].check_complete(label)
    except InputError:
        return PARTIAL[name]
    return TASKS[name]
