"""How the commands and the service spell an option that a message names."""

from skimcoat.models.errors import STATE_IF_LABELLED, Option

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
