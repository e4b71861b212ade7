"""The client of one project."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack, cast

from skimcoat.app.client import exports, imports
from skimcoat.app.client.answers import (
    AddedWebhook,
    Assignment,
    CheckReport,
    CheckSettings,
    Delivery,
    DocumentText,
    Erasure,
    Event,
    ExportOptions,
    Group,
    Imported,
    ItemFilter,
    LeasedItem,
    ListedItem,
    Member,
    ReadingOptions,
    Result,
    Role,
    Rounds,
    Saved,
    Settings,
    Source,
    Summary,
    Webhook,
)
from skimcoat.app.client.connection import Connection, log, path_of
from skimcoat.app.client.encoding import Part, Records, parts_of, send_parts
from skimcoat.app.client.errors import ClientError, refusal
from skimcoat.app.client.exports import Export
from skimcoat.app.client.progress import progress_bar

if TYPE_CHECKING:
    from skimcoat.app.library.api import Model

Mode: TypeAlias = Literal["pool", "labelled", "test", "suggestions"]
Sort: TypeAlias = Literal["import", "confidence", "-confidence"]

_BODY_BYTES = 4_000_000
_ANSWERS_AT_ONCE = 1000
_PREDICTIONS_AT_ONCE = 500
_CASES_AT_ONCE = 100
_ITEMS_AT_ONCE = 1000


class Project:
    """From `Client.project`. It keeps nothing but the name, so every call shows the project as it is now."""

    def __init__(self, connection: Connection, name: str) -> None:
        self.name = name
        self._connection, self._path = connection, path_of("projects", name)

    def __repr__(self) -> str:
        return f"<Project {self.name!r} at {self._connection.url}>"

    def call(self, method: str, path: str = "", body: object = None, **parameters: Any) -> Any:
        """Any other call of the REST API. `path` is from the project's, as in "/advice"."""
        return self._connection.call(method.upper(), self._path + path, body, parameters)

    def summary(self) -> Summary:
        """The settings and the progress."""
        return cast(Summary, self.call("GET"))

    def configure(self, **settings: Unpack[Settings]) -> Summary:
        return cast(Summary, self.call("PATCH", "", settings))

    def delete(self) -> None:
        """With every label, for good. For administrators."""
        self.call("DELETE")

    # Data in

    def add(
        self, records: Records, *, mode: Mode | None = None, **options: Unpack[ReadingOptions]
    ) -> Imported:
        """Imports records, and waits until they are in. `mode` is the REST API's `as`."""
        return imports.import_records(self._connection, self._path, records, {"as": mode, **options})

    def add_files(
        self, *paths: str | Path, mode: Mode | None = None, **options: Unpack[ReadingOptions]
    ) -> Imported:
        """Files in any format, as one import."""
        return imports.import_files(
            self._connection, self._path, list(map(Path, paths)), {"as": mode, **options}
        )

    def suggest(self, records: Records, *, source: str, **options: Unpack[ReadingOptions]) -> Imported:
        """Each record has a `label`, an `id`, `text` or `tokens`, and optionally a `confidence`."""
        parameters = {"as": "suggestions", "source": source, **options}
        return imports.import_records(self._connection, self._path, records, parameters)

    def remove_import(self, import_id: int) -> None:
        """Takes back all that it alone brought."""
        self.call("DELETE", path_of("imports", import_id))

    def sources(self) -> list[Source]:
        """Each source of suggestions, and the project's model, with its score on the evaluation items."""
        return cast(list[Source], self.call("GET", "/sources"))

    def remove_source(self, name: str) -> None:
        self.call("DELETE", "/sources", name=name)

    def erase(self, *items: int, document: str | None = None) -> Erasure:
        """Erases items, or a whole document, with their labels. It cannot be undone."""
        return cast(Erasure, self.call("POST", "/erasures", {"items": items, "document": document}))

    # Items

    def items(self, *, sort: Sort = "import", **conditions: Unpack[ItemFilter]) -> Iterator[ListedItem]:
        """Every item that meets the conditions, fetched a page at a time. `meta` maps fields to values."""
        after, wanted = None, _flat(conditions)
        while conditions.get("id") != []:
            page = self.call("GET", "/items", sort=sort, limit=_ITEMS_AT_ONCE, after=after, **wanted)
            yield from page["items"]
            if (after := page["next"]) is None:
                return

    def count(self, **conditions: Unpack[ItemFilter]) -> int:
        # In an address, no ids would read as no condition.
        if conditions.get("id") == []:
            return 0
        return int(self.call("GET", "/items", limit=1, **_flat(conditions))["total"])

    def rate_items(self) -> None:
        """Has the current model give every item its `confidence`, and waits until it has."""
        state = self.call("POST", "/confidences")
        worker = imports.WorkerWatch(self._connection, self._path, "The rating")
        with progress_bar("Rating", self._connection.progress) as report:
            while state["running"]:
                sleep(imports.POLL_SECONDS)
                worker.check()
                if progress := (state := self.call("GET", "/confidences"))["progress"]:
                    report(progress["done"], progress["total"])
        if state["error"]:
            raise ClientError(f"The rating failed: {state['error']}")

    def queue_first(self, *, sort: Sort = "import", **conditions: Unpack[ItemFilter]) -> int:
        """Puts the first 1,000 matches that are still in the pool at the front, and counts them."""
        return int(self.call("POST", "/selection/front", {"sort": sort, **_flat(conditions)})["queued"])

    def set_aside(self, **conditions: Unpack[ItemFilter]) -> int:
        """Counts the matches that were not aside before."""
        return int(self.call("POST", "/selection/aside", _flat(conditions))["moved"])

    def return_items(self, **conditions: Unpack[ItemFilter]) -> int:
        """Undoes `set_aside`."""
        return int(self.call("POST", "/selection/return", _flat(conditions))["moved"])

    # Data out

    def export(self, *, since: str | None = None, **options: Unpack[ExportOptions]) -> Export:
        """The labelled records or, `since` an earlier export's `cursor`, those that have changed.

        Changed records replace all earlier ones with their `id`. One whose `label` is None is withdrawn.
        """
        return Export(self._connection, f"{self._path}/export", {"since": since, **options})

    def save_export(
        self, path: str | Path, *, format: str, scheme: str | None = None, **options: Unpack[ExportOptions]
    ) -> None:
        parameters = {"format": format, "scheme": scheme, **options}
        headers = exports.save(self._connection, f"{self._path}/export", parameters, path)
        if left_out := headers.get("skimcoat-evaluation-left-out"):
            log.warning(
                "%s cannot mark evaluation items, so %s are left out. Ask for them with role.",
                format,
                left_out,
            )

    def save_release(self, path: str | Path, **options: Any) -> None:
        """A zip. The options are those of the REST API's `GET /release`."""
        exports.save(self._connection, f"{self._path}/release", options, path)

    def save_archive(self, path: str | Path) -> None:
        """The whole project, for another installation."""
        exports.save(self._connection, f"{self._path}/archive", None, path)

    # Labelling

    def lease(self, count: int = 1) -> list[LeasedItem]:
        """Your next items, best first. Those that you still hold come first, and count."""
        leased = self._connection.call("POST", f"{self._path}/leases", {"count": count}, keyed=False)
        return cast(list[LeasedItem], leased["items"])

    def annotate(
        self, item: LeasedItem | int, label: Any, *, seconds: float | None = None, ruling: bool = False
    ) -> Saved:
        """Saves the label as your own. For a model's labels, use `suggest`."""
        version = item["version"] if isinstance(item, dict) else None
        answer = {"label": label, "version": version, "seconds": seconds, "ruling": ruling}
        return cast(Saved, self.call("PUT", _item_path(item, "annotation"), answer))

    def annotate_many(self, answers: Records) -> list[Result]:
        """Each is `{"id", "label"}`. If some are refused, the rest are saved, and the error has `results`."""

        def send(part: Part) -> list[Result]:
            return cast(list[Result], self.call("POST", "/annotations", part.as_list())["results"])

        results = self._in_parts("Saving labels", answers, _ANSWERS_AT_ONCE, send)
        if refused := [each for each in results if each["status"] != 200]:
            first = refused[0]
            counts = f"Labels refused: {len(refused):,} of {len(results):,}. The others were saved."
            raise refusal(
                f"{counts} Item {first['id']}: {first['detail']}", first["status"], {"results": results}
            )
        return results

    def document(self, item: LeasedItem | int) -> DocumentText:
        """The text of an item's document, before it and after it."""
        return cast(DocumentText, self.call("GET", _item_path(item, "document")))

    def skip(self, item: LeasedItem | int, reason: str = "") -> None:
        self.call("POST", _item_path(item, "skip"), {"reason": reason})

    def flag(self, item: LeasedItem | int, comment: str) -> None:
        self.call("POST", _item_path(item, "flag"), {"comment": comment})

    def review_queue(self, cause: str | None = None) -> Iterator[dict[str, Any]]:
        """Every item that waits for a reviewer."""
        after = 0
        while page := self.call("GET", "/review", cause=cause, after=after, count=_CASES_AT_ONCE)["items"]:
            yield from page
            after = page[-1]["id"]

    def changes(self) -> Iterator[dict[str, Any]]:
        """Every fix, rename and undo, the latest first."""
        return self._latest_first("/changes")

    # The model

    def predict(self, records: Records, *, min_confidence: float | None = None) -> list[dict[str, Any]]:
        """The records with the current model's `label` and `confidence`. A round may end meanwhile."""

        def send(part: Part) -> list[dict[str, Any]]:
            path, parameters = f"{self._path}/predict", {"min_confidence": min_confidence}
            return cast(
                list[dict[str, Any]],
                self._connection.call("POST", path, part.as_list(), parameters, keyed=False),
            )

        return self._in_parts("Predicting", records, _PREDICTIONS_AT_ONCE, send)

    def save_model(self, path: str | Path) -> None:
        """The current model's file, for `skimcoat.load`."""
        exports.save(self._connection, f"{self._path}/model", None, path)

    def model(self, *, encoder: str | Path | None = None) -> "Model":
        """The current model, to predict on this machine. `encoder` is as in `skimcoat.load`."""
        from skimcoat.app.library.api import load

        with TemporaryDirectory() as folder:
            self.save_model(path := Path(folder) / "project.model")
            return load(path, encoder=encoder)

    def rounds(self) -> Rounds:
        return cast(Rounds, self.call("GET", "/rounds"))

    def retrain(self) -> None:
        """Starts a round without waiting for the batch to fill."""
        self.call("POST", "/rounds")

    def wait_for_round(self) -> Summary:
        """Until no round is due or running. Raises if the last one failed."""
        worker = imports.WorkerWatch(self._connection, self._path, "The round")
        with progress_bar("Training", self._connection.progress):
            while (summary := self.summary())["training"]:
                sleep(imports.POLL_SECONDS)
                worker.check()
        if summary["error"]:
            raise ClientError(f"The round failed: {summary['error']}")
        return summary

    # People

    def members(self) -> list[Member]:
        return cast(list[Member], self.call("GET", "/members"))

    def set_member(self, name: str, role: Role) -> None:
        """For someone who has an account."""
        self.call("PUT", path_of("members", name), {"role": role})

    def remove_member(self, name: str) -> None:
        self.call("DELETE", path_of("members", name))

    def invite(self, role: Role = "annotator", people: int = 1) -> str:
        """A link with which so many people can join."""
        return str(self.call("POST", "/invitations", {"role": role, "people": people})["url"])

    def groups(self) -> list[Group]:
        return cast(list[Group], self.call("GET", "/groups"))

    def set_group(self, name: str, members: Iterable[str]) -> Group:
        """Makes the group, or replaces its members."""
        people = [members] if isinstance(members, str) else list(members)
        return cast(Group, self.call("PUT", path_of("groups", name), {"members": people}))

    def delete_group(self, name: str) -> None:
        self.call("DELETE", path_of("groups", name))

    # Assignments

    def assign(
        self,
        filter: Mapping[str, Any],
        *,
        person: str | None = None,
        group: str | None = None,
        name: str = "",
    ) -> Assignment:
        """Gives the items that match, such as `{"meta.language": "fi"}`, to a person or a group."""
        body = {"filter": dict(filter), "person": person, "group": group, "name": name}
        return cast(Assignment, self.call("POST", "/assignments", body))

    def assignments(self) -> list[Assignment]:
        """With their progress."""
        return cast(list[Assignment], self.call("GET", "/assignments"))

    def stuck_items(self, assignment_id: int) -> Iterator[int]:
        """The ids of its items that need more people than they are assigned to."""
        after = 0
        while page := self.call("GET", path_of("assignments", assignment_id, "stuck"), after=after)["items"]:
            yield from page
            after = page[-1]

    def hand_on(
        self, assignment_id: int, *, person: str | None = None, group: str | None = None
    ) -> Assignment:
        to = {"person": person, "group": group}
        return cast(Assignment, self.call("PATCH", path_of("assignments", assignment_id), to))

    def take_back(self, assignment_id: int) -> None:
        self.call("DELETE", path_of("assignments", assignment_id))

    # Checks on annotators

    def add_known_answers(
        self,
        use: Literal["check", "practice"],
        filter: Mapping[str, Any] | None = None,
        *,
        draw: int | None = None,
    ) -> int:
        """The labelled items that match, or a `draw` until there are so many. Returns how many were added."""
        body = {"use": use, "filter": None if filter is None else dict(filter), "draw": draw}
        return int(self.call("POST", "/known-answers", body)["added"])

    def remove_known_answer(self, item_id: int) -> None:
        self.call("DELETE", path_of("known-answers", item_id))

    def configure_checks(self, **settings: Unpack[CheckSettings]) -> CheckReport:
        return cast(CheckReport, self.call("PATCH", "/annotator-checks", settings))

    def check_report(self) -> CheckReport:
        """Each annotator's figures, on checks and on the practice set."""
        return cast(CheckReport, self.call("GET", "/annotator-checks"))

    def retry_practice(self, name: str) -> None:
        self.call("POST", path_of("annotator-checks", name, "retry"))

    def excuse_from_practice(self, name: str) -> None:
        self.call("POST", path_of("annotator-checks", name, "excuse"))

    # Webhooks, for administrators

    def add_webhook(self, url: str, events: Iterable[Event] | None = None) -> AddedWebhook:
        """For all events, by default. The answer's `secret` is not shown again."""
        chosen = {} if events is None else {"events": [events] if isinstance(events, str) else list(events)}
        return cast(AddedWebhook, self.call("POST", "/webhooks", {"url": url, **chosen}))

    def webhooks(self) -> list[Webhook]:
        return cast(list[Webhook], self.call("GET", "/webhooks"))

    def remove_webhook(self, webhook_id: int) -> None:
        self.call("DELETE", path_of("webhooks", webhook_id))

    def resume_webhook(self, webhook_id: int) -> Webhook:
        """After a restore, which pauses it."""
        return cast(Webhook, self.call("POST", path_of("webhooks", webhook_id, "resume")))

    def test_webhook(self, webhook_id: int) -> Delivery:
        return cast(Delivery, self.call("POST", path_of("webhooks", webhook_id, "test")))

    def deliveries(self, webhook_id: int) -> Iterator[Delivery]:
        """The latest first."""
        return self._latest_first(path_of("webhooks", webhook_id, "deliveries"))

    def resend(self, webhook_id: int, delivery_id: int) -> Delivery:
        return cast(
            Delivery, self.call("POST", path_of("webhooks", webhook_id, "deliveries", delivery_id, "resend"))
        )

    def _latest_first(self, path: str) -> Iterator[Any]:
        before = None
        while page := self.call("GET", path, before=before):
            yield from page
            before = page[-1]["id"]

    def _in_parts(
        self, title: str, records: Records, most: int, send: Callable[[Part], list[Any]]
    ) -> list[Any]:
        total, answers = len(records) if isinstance(records, Sized) else None, []
        with progress_bar(title, self._connection.progress) as report:
            for part in parts_of(records, _BODY_BYTES, most):
                report(part.start, total)
                answers += [each for answer in send_parts([part], send) for each in answer]
        return answers


def _flat(conditions: ItemFilter) -> dict[str, Any]:
    plain = {name: value for name, value in conditions.items() if name != "meta"}
    return plain | {f"meta.{key}": value for key, value in conditions.get("meta", {}).items()}


def _item_path(item: LeasedItem | int, ending: str) -> str:
    return path_of("items", item["id"] if isinstance(item, dict) else item, ending)
