"""A renamed label does not come back: what still arrives under the old name is taken under the new one."""

from collections.abc import Mapping

from skimcoat.app.services.projects import Project
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Label


def with_names(task: Task, label: Label, names: Mapping[str, str]) -> Label:
    return task.renamed(label, {unit: names[unit.name] for unit in task.units(label) if unit.name in names})


def name_now(project: Project, name: str) -> str:
    """It may have been renamed several times. One that is back in the label set stands for itself."""
    for _ in project.renames:
        if name not in project.labels:
            name = project.renames.get(name, name)
    return name


def up_to_date(project: Project, label: Label) -> Label:
    """A name that a lead has put back into the label set is a label in its own right again."""
    if not project.renames:
        return label
    names = {old: new for old, new in project.renames.items() if old not in project.labels}
    # A name may have been renamed several times.
    for _ in names:
        if names.keys().isdisjoint(project.task.names(label)):
            break
        label = with_names(project.task, label, names)
    return label
