"""A project's webhooks. All are for administrators."""

from typing import Annotated

from fastapi import APIRouter, Query

from skimcoat.app.services.webhooks import delivery_log, subscriptions
from skimcoat.app.services.webhooks.delivery_log import Delivery
from skimcoat.app.services.webhooks.subscriptions import AddedWebhook, NewWebhook, Webhook
from skimcoat.app.web.access import LARGEST_ID, Administrator, Id, Lead, Service

router = APIRouter(prefix="/projects/{project}/webhooks", tags=["Webhooks"])


@router.post("", status_code=201)
def add_webhook(service: Service, lead: Lead, _: Administrator, new: NewWebhook) -> AddedWebhook:
    """Post `events` (by default, all) to `url`. The secret is not shown again. For administrators."""
    return subscriptions.add_webhook(service.database, lead.project, new)


@router.get("")
def list_webhooks(service: Service, lead: Lead, _: Administrator) -> list[Webhook]:
    """List the webhooks, without their secrets. For administrators."""
    with service.database.read() as connection:
        return subscriptions.list_webhooks(connection, lead.project)


@router.delete("/{number}", status_code=204)
def remove_webhook(service: Service, lead: Lead, _: Administrator, number: Id) -> None:
    """Remove a webhook. Its waiting messages are not sent. For administrators."""
    subscriptions.remove_webhook(service.database, lead.project, number)


@router.post("/{number}/resume")
def resume_webhook(service: Service, lead: Lead, _: Administrator, number: Id) -> Webhook:
    """Resume a webhook that a restore has paused. Its waiting messages are sent. For administrators."""
    return subscriptions.resume_webhook(service.database, lead.project, number)


@router.post("/{number}/test", status_code=202)
def send_test(service: Service, lead: Lead, _: Administrator, number: Id) -> Delivery:
    """Send the event `webhook.test`, once. For administrators."""
    return delivery_log.send_test(service.database, lead.project, number)


@router.get("/{number}/deliveries")
def list_deliveries(
    service: Service,
    lead: Lead,
    _: Administrator,
    number: Id,
    before: Annotated[int | None, Query(ge=0, le=LARGEST_ID)] = None,
) -> list[Delivery]:
    """List the deliveries, 200 at a time, the latest first. For administrators."""
    with service.database.read() as connection:
        return delivery_log.list_deliveries(connection, lead.project, number, before)


@router.post("/{number}/deliveries/{delivery}/resend", status_code=202)
def send_again(service: Service, lead: Lead, _: Administrator, number: Id, delivery: Id) -> Delivery:
    """Send a message again now, under the same `webhook-id`. For administrators."""
    return delivery_log.send_again(service.database, lead.project, number, delivery)
