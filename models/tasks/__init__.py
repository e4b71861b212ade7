"""The registry of tasks."""

from skimcoat.models.errors import unknown
from skimcoat.models.protocols import Task
from skimcoat.models.tasks.attachment import Attachment
from skimcoat.models.tasks.brackets import Brackets
from skimcoat.models.tasks.spans import Spans
from skimcoat.models.tasks.tags import Tags

_ALL: tuple[Task, ...] = (Attachment(), Tags(), Spans(), Brackets())
TASKS = {task.name: task for task in _ALL}


def get_task(name: str) -> Task:
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    return TASKS[name]
