"""A project's webhooks and their deliveries, for administrators."""

import time
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field

from skimcoat.app.services.heartbeat import worker_is_running
from skimcoat.app.services.projects.announcements import Event
from skimcoat.app.services.text import Text
from skimcoat.app.services.webhooks import delivery_log, subscriptions
from skimcoat.app.services.webhooks.subscriptions import LONGEST_URL, NewWebhook
from skimcoat.app.web.access import LARGEST_ID, Administrator, Id, Lead, Service
from skimcoat.app.web.forms import Done, FormModel
from skimcoat.app.web.rendering import project_url, render

router = APIRouter(prefix="/projects/{project}/webhooks")

_PAGE_SIZE = 20
_EVENTS = {
    Event.ROUND_FINISHED: "A round has published a new model",
    Event.IMPORT_FINISHED: "An import is done, or has failed",
    Event.STUDY_FINISHED: "A study is done, or has failed",
    Event.DISPUTE_OPENED: "Labels disagree, and wait for a reviewer",
    Event.ADVICE_CHANGED: "The advice on whether to stop has changed",
}


class WebhookForm(FormModel):
    url: Text = Field(title="Address", max_length=LONGEST_URL)
    events: list[Event] = Field([], title="Events")


def _page(lead: Lead, number: int | None = None) -> str:
    return f"{project_url(lead.project)}/webhooks" + (f"/{number}" if number else "")


@router.get("")
def webhooks_page(request: Request, service: Service, lead: Lead, _: Administrator) -> Response:
    with service.database.read() as connection:
        listed = [
            (each, delivery_log.list_deliveries(connection, lead.project, each.id, count=1))
            for each in subscriptions.list_webhooks(connection, lead.project)
        ]
    return render(request, "webhooks/index.html", lead, webhooks=listed, events=_EVENTS)


@router.post("")
def add_webhook(
    service: Service, lead: Lead, _: Administrator, form: Annotated[WebhookForm, Form()]
) -> Response:
    added = subscriptions.add_webhook(service.database, lead.project, NewWebhook(**dict(form)))
    return Done(_page(lead, added.id), signing_secret=added.secret)


@router.get("/{number}")
def webhook_page(
    request: Request,
    service: Service,
    lead: Lead,
    _: Administrator,
    number: Id,
    before: Annotated[int | None, Query(ge=0, le=LARGEST_ID)] = None,
) -> Response:
    with service.database.read() as connection:
        found = delivery_log.list_deliveries(connection, lead.project, number, before, _PAGE_SIZE + 1)
        return render(
            request,
            "webhooks/deliveries.html" if "hx-request" in request.headers else "webhooks/webhook.html",
            lead,
            webhook=subscriptions.get_webhook(connection, lead.project, number),
            deliveries=found[:_PAGE_SIZE],
            has_more=len(found) > _PAGE_SIZE,
            before=before,
            now=time.time(),
            worker_running=worker_is_running(connection),
        )


@router.post("/{number}/resume")
def resume_webhook(service: Service, lead: Lead, _: Administrator, number: Id) -> Response:
    subscriptions.resume_webhook(service.database, lead.project, number)
    return Done(_page(lead, number), "The webhook is sending again.")


@router.post("/{number}/test")
def send_test(service: Service, lead: Lead, _: Administrator, number: Id) -> Response:
    delivery_log.send_test(service.database, lead.project, number)
    return Done(_page(lead, number))


@router.post("/{number}/deliveries/{delivery}/resend")
def send_again(service: Service, lead: Lead, _: Administrator, number: Id, delivery: Id) -> Response:
    delivery_log.send_again(service.database, lead.project, number, delivery)
    return Done(_page(lead, number), "The message is being sent again.")


@router.post("/{number}/remove")
def remove_webhook(service: Service, lead: Lead, _: Administrator, number: Id) -> Response:
    subscriptions.remove_webhook(service.database, lead.project, number)
    return Done(_page(lead), "The webhook is removed.")
