"""The part of a task that tells the label page which JavaScript module edits its labels."""

from dataclasses import dataclass
from pathlib import Path

from skimcoat.models.structures import Json


@dataclass(frozen=True)
class Editor:
    task: str
    """The task's public name."""
    module: str | None
    """The module's URL path. Without one, the task is labelled over REST only."""
    repairable: bool = False
    folder: Path | None = None
    """Files that the server serves under `folder_url`."""
    label_keys: bool = False
    """Whether one key gives a label, so that a lead has keys to choose."""

    @classmethod
    def builtin(cls, task: str, *, repairable: bool = True, label_keys: bool = False) -> "Editor":
        return cls(task, f"/static/editor/tasks/{task}/editor.js", repairable, label_keys=label_keys)

    @classmethod
    def from_file(cls, task: str, file: Path, *, repairable: bool = False) -> "Editor":
        """A module in a plugin's package. Its whole folder is served, to anyone."""
        return cls(task, f"{folder_url(task)}/{file.name}", repairable, folder=file.parent)

    @property
    def config(self) -> dict[str, Json]:
        """What the label page passes to its script."""
        return {key: getattr(self, key) for key in ("task", "module", "repairable")}


def folder_url(task: str) -> str:
    return f"/static/plugins/{task}"
