"""Where a project's link leads those who are not its lead. Nothing here leases an item."""

from fastapi import Request, Response

from skimcoat.app.services.ledger.entries import count_answers
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.queue.replies import own_flags
from skimcoat.app.web.access import Parts
from skimcoat.app.web.rendering import project_url, redirect, render


def start_page(request: Request, service: Parts, member: Member) -> Response:
    if member.role.covers(Role.REVIEWER):
        return redirect(f"{project_url(member.project)}/review")
    with service.database.read() as connection:
        mine, flags = count_answers(connection, member.project, member.user.id), own_flags(connection, member)
    return render(request, "start.html", member, mine=mine, flags=flags)
