"""Waiting for a learning curve."""

from support.server import wait_for


def curve_at(project, number):
    return wait_for(
        lambda: (
            (curve := project.get("/curve"))["points"][-1:]
            and curve["points"][-1]["round"] == number
            and curve
        )
    )
