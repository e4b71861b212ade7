"""Bodies that hold many objects."""

from typing import Annotated, Any

from fastapi import Body

from skimcoat.models.errors import InputError

Many = Annotated[Any, Body()]


def members_of(body: object, *keys: str) -> list[dict[str, Any]]:
    """From a bare list, or from an object that holds nothing but the list, under one of the keys."""
    if isinstance(body, dict) and len(body) == 1 and body.keys() <= set(keys):
        [body] = body.values()
    if not isinstance(body, list) or not all(isinstance(member, dict) for member in body):
        raise InputError(f'Send a JSON list of objects, bare or as {{"{keys[0]}": […]}}.')
    return body
