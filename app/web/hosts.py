"""The names that the service answers to, and the addresses that requests come from."""

import re
import socket
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.types import Scope

from skimcoat.app.settings import Settings, listed

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]{1,253}?)\.?)(?::([0-9]{1,5}))?", re.ASCII)


class AllowedHosts:
    """A stranger's page can reach a private server through a name that the stranger points at it.

    An IP address cannot be pointed anywhere, so every one is allowed.
    """

    def __init__(self, settings: Settings) -> None:
        names = ["localhost", "*.localhost", settings.host, *listed(settings.allowed_hosts)]
        if settings.public_url:
            names.append(urlsplit(settings.public_url).hostname or "")
        if not is_loopback(settings.host):
            names.append(socket.gethostname())
        self._names = {_as_sent(name) for name in names}
        self._endings = tuple(name[1:] for name in self._names if name.startswith("*"))

    def __contains__(self, header: str) -> bool:
        name = host_name(header)
        return bool(name) and (name in self._names or name.endswith(self._endings) or bool(_ip(name)))


def _as_sent(name: str) -> str:
    name = name.lower().removesuffix(".")
    return name if name.isascii() else name.encode("idna").decode()


def host_name(header: str) -> str:
    """Without the port, and empty if the Host header is malformed."""
    found = _HOST.fullmatch(header.lower())
    if not found or int(found[3] or 0) > 65535 or (found[1] and not isinstance(_ip(found[1]), IPv6Address)):
        return ""
    return found[1] or found[2]


def is_loopback(name: str) -> bool:
    address = _ip(name)
    return address.is_loopback if address else name == "localhost"


def client_address(scope: Scope) -> str:
    """A trusted proxy's X-Forwarded-For has been applied, and may have held any text."""
    address = _ip(scope["client"][0].partition("%")[0][:64]) if scope.get("client") else None
    return str(getattr(address, "ipv4_mapped", None) or address or "unknown")


@lru_cache(maxsize=1024)
def _ip(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None
