"""How each front end spells an option, and how it is told what was left out or assumed."""

import logging
from collections.abc import Sequence
from typing import Protocol

from skimcoat.models.errors import STATE_IF_LABELLED, Option, as_keyword, join_message
from skimcoat.models.reading_report import Finding, Listener

_VARIABLES = {
    Option("max_file_bytes"): "SKIMCOAT_MAX_FILE_BYTES",
    Option("max_tokens"): "SKIMCOAT_MAX_TOKENS",
}
_FLAGS = _VARIABLES | {
    Option("labelled", True): "--labelled",
    Option("labelled", False): "--unlabelled",
    STATE_IF_LABELLED: "import it as labelled or as pool, or convert it with --labelled or --unlabelled",
}
_SETTINGS = _VARIABLES | {
    Option("labelled", True): "as=labelled",
    Option("labelled", False): "as=pool",
    STATE_IF_LABELLED: "import it with as=labelled or as=pool",
}
_FIELDS = _SETTINGS | {
    Option("labelled", True): "as “Labelled”",
    Option("labelled", False): "as “Pool”",
    STATE_IF_LABELLED: "import it as “Labelled” or as “Pool”",
    Option("as", "suggestions"): "as “Suggestions”",
    Option("unit", "sentence"): "“An item of raw text is: A sentence”",
    Option("overlaps", "longest"): "“Keep the longest of spans that overlap”",
    Option("offsets", "trust"): "“Trust offsets that cut words”",
    Option("many_labels", "keep"): "“Keep them, though this model cannot train”",
    Option("multiple"): "“Several classes for a text” in the project's settings",
}


def as_flag(option: Option) -> str:
    flag = f"--{option.name.replace('_', '-')}"
    return _FLAGS.get(option, flag if option.value is None else f"{flag} {option.value}")


def as_setting(option: Option) -> str:
    """For an import over REST."""
    name, value = option
    return _SETTINGS.get(option, f"the setting {name}" if value is None else f"{name}={value}")


def as_field(option: Option) -> str:
    """For an import on the pages, in the words of its form."""
    title = option.name.replace("_", " ").capitalize()
    return _FIELDS.get(option, f"“{title}”" if option.value is None else f"“{title}: {option.value}”")


class Notify(Protocol):
    def __call__(self, *parts: str | Option) -> None: ...


def log_note(*parts: str | Option) -> None:
    logging.getLogger("skimcoat").warning("%s", join_message(parts, as_keyword))


def reporting_to(notify: Notify) -> Listener:
    def report(filename: str, findings: Sequence[Finding]) -> None:
        for finding in findings:
            notify(f"{filename}: {finding}.")

    return report


def items(count: int) -> str:
    return "1 item" if count == 1 else f"{count:,} items"
