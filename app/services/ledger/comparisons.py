"""Comparing an item's answers whenever they change, so that agreement is only a sum."""

from itertools import combinations

from skimcoat.app.services.corpus.items import Item
from skimcoat.app.services.ledger.entries import OWN_KINDS
from skimcoat.app.services.ledger.resolution import Standing
from skimcoat.app.services.projects.project import Project
from skimcoat.models.structures import Json, Label


def compare_answers(project: Project, item: Item, standing: Standing, settled: Json) -> list[dict[str, Json]]:
    """Rows of `comparisons`: each pair of people, and each answer against the item's label."""
    latest = {
        each.user_id: each.label
        for each in standing.labels.values()
        if each.user_id and each.kind in OWN_KINDS
    }
    if len(latest) < 2:
        return []
    task = project.task
    answers = {user: task.codec.read(label, item.tokens) for user, label in latest.items()}
    pairs: list[tuple[int, int | None, Label, Label]] = [
        (one, other, answers[one], answers[other]) for one, other in combinations(sorted(answers), 2)
    ]
    if settled is not None:
        label = task.codec.read(settled, item.tokens)
        pairs += [(user, None, label, answer) for user, answer in answers.items()]
    shared = {"project_id": project.id, "item_id": item.id}
    return [
        shared | {"user_id": user, "other_id": other} | task.agreement.compare(*labels)._asdict()
        for user, other, *labels in pairs
    ]
