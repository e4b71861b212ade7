"""Answers that a browser saves as a file."""

import re
from urllib.parse import quote


def attachment(filename: str) -> dict[str, str]:
    """RFC 6266: the real name percent-encoded, and a plain one for clients that read no other."""
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", filename)
    encoded = quote(filename, safe="")
    return {"Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}"}
