"""What may be the name of a tag, a span type or a phrase."""

from skimcoat.models.errors import InputError, quoted

_LONGEST = 200


def read_name(value: object, what: str) -> str:
    """Names hold no white space, since column files and trees could not give them back."""
    if not isinstance(value, str) or not value:
        raise InputError(f"A {what} must be text, and not empty, but this one is {quoted(value)}.")
    if " " in value or not value.isprintable():
        raise InputError(
            f"The {what} {quoted(value)} holds a space or an invisible character. Join words with _ or -."
        )
    if len(value) > _LONGEST:
        raise InputError(f"The {what} {quoted(value)} is longer than {_LONGEST} characters.")
    return value
