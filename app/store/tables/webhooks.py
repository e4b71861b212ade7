"""Addresses that are told of a project's events, and the messages to them."""

from sqlalchemy import Boolean, Column, Double, Integer, LargeBinary, Text, false

from skimcoat.app.store.tables.columns import VALUE, counter, owner, partial, preset, required, table

webhooks = table(
    "webhooks",
    owner("project_id", "projects", index=True),
    required("url", Text),
    required("events", VALUE),
    required("signing_key", LargeBinary),
    required("created_at", Double),
    preset("paused", Boolean, false()),  # by a restore, until an administrator resumes it
    # Null unless it follows the stopping advice
    Column("verdict", Text),  # that its receiver knows of
    Column("scored_round", Integer),  # with `surveyed_round`, what that verdict rests on
    Column("surveyed_round", Integer),
)

deliveries = table(
    "deliveries",
    owner("webhook_id", "webhooks", index=True),
    required("message_id", Text),
    required("payload", VALUE),
    required("created_at", Double),
    Column("due_at", Double),  # of the next attempt; null once it is delivered or given up
    counter("attempts"),
    # Of the last attempt
    Column("attempted_at", Double),
    Column("status", Integer),
    Column("error", Text),
    partial("ix_deliveries_due", "due_at", where="due_at IS NOT NULL"),
)
