"""A renamed label does not come back: what still arrives under the old name is taken under the new one."""

from skimcoat.app.services.projects import Project
from skimcoat.models.structures import Label


def name_now(project: Project, name: str) -> str:
    """It may have been renamed several times. One that is back in the label set stands for itself."""
    for _ in project.renames:
        if name not in project.labels:
            name = project.renames.get(name, name)
    return name


def up_to_date(project: Project, label: Label) -> Label:
    if not project.renames:
        return label
    return project.task.codec.with_names(label, {old: name_now(project, old) for old in project.renames})
