"""How each front end spells an option, and how it is told what was left out or assumed."""

import logging
from typing import Protocol

from skimcoat.models.errors import STATE_IF_LABELLED, Option, as_keyword, join_message

_VARIABLES = {Option("max_file_bytes"): "SKIMCOAT_MAX_FILE_BYTES"}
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


def as_flag(option: Option) -> str:
    flag = f"--{option.name.replace('_', '-')}"
    return _FLAGS.get(option, flag if option.value is None else f"{flag} {option.value}")


def as_setting(option: Option) -> str:
    """For the settings of an import, in REST and on the pages."""
    name, value = option
    return _SETTINGS.get(option, f"the setting {name}" if value is None else f"{name}={value}")


class Notify(Protocol):
    def __call__(self, *parts: str | Option) -> None: ...


def log_note(*parts: str | Option) -> None:
    logging.getLogger("skimcoat").warning("%s", join_message(parts, as_keyword))


def items(count: int) -> str:
    return "1 item" if count == 1 else f"{count:,} items"
