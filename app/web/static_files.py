"""Scripts and styles. Pages name them under a hash of them all, so a browser keeps them until an upgrade."""

import hashlib
import mimetypes
import re
from functools import cache
from importlib.resources import files
from pathlib import Path

from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_FOLDER = Path(str(files("skimcoat") / "static"))
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_VERSION = re.compile(r"^@\w+[/\\]")


@cache
def static_url() -> str:
    digest = hashlib.sha256()
    for file in sorted(path for path in _FOLDER.rglob("*") if path.is_file()):
        digest.update(file.read_bytes())
    return f"/static/@{digest.hexdigest()[:12]}"


def versioned(path: str) -> str:
    """A plugin's files are in no hash."""
    return path if path.startswith("/static/plugins/") else path.replace("/static", static_url(), 1)


def caching_of(path: str, status: int) -> str:
    if path.startswith(f"{static_url()}/") and status == 200:
        return "max-age=31536000, immutable"
    return "no-cache" if path.startswith("/static/") else "no-store"


class OwnFiles(StaticFiles):
    """Under any hash or none, since a page may be older than the server."""

    def __init__(self) -> None:
        # Windows takes these from its registry, which can say text/plain. Browsers would refuse the file.
        for suffix, kind in _MEDIA_TYPES.items():
            mimetypes.add_type(kind, suffix)
        super().__init__(directory=_FOLDER, follow_symlink=True)

    def get_path(self, scope: Scope) -> str:
        return _VERSION.sub("", super().get_path(scope))
