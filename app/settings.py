"""The service's settings. Each is also the environment variable SKIMCOAT_<NAME>."""

import json
import os
import re
from contextlib import suppress
from ipaddress import ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from skimcoat.models.errors import InputError, quoted

if TYPE_CHECKING:
    from skimcoat.app.store.database import Location

_PREFIX = "SKIMCOAT_"
ADMINISTRATOR = "administrator"
_GRANT = re.compile(f"{ADMINISTRATOR}|[^/]+/(annotator|reviewer|lead)")
_ISSUER = re.compile(r"(https://[^/\s?#@]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/[^\s?#]*)?")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(Path("skimcoat-data"), description="The folder of the SQLite database.")
    database_url: str | None = Field(
        None,
        repr=False,
        description="Another database, as `postgresql://USER:PASSWORD@HOST:PORT/DATABASE` or "
        "`sqlite:///FILE`. The demo ignores it.",
    )
    scheduler: str | None = Field(None, description="A Dask scheduler for the worker to compute on.")
    worker: bool = Field(True, description="Whether `serve` starts a worker.")
    web_processes: int = Field(1, ge=1, le=64, description="Processes that answer requests.")
    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on. 0 takes a free one.")
    public_url: str | None = Field(
        None,
        pattern=r"^https?://[^/\s]+/?$",
        description="What links start with, such as `https://label.example.org`. By default, the address "
        "listened on.",
    )
    processes: int = Field(
        default_factory=lambda: min(os.cpu_count() or 1, 8),
        ge=1,
        description="Processes that train and score when there is no Dask. By default, one for each core, "
        "up to 8.",
    )
    lease_seconds: float = Field(1800, gt=0, description="How long an item waits for an absent annotator.")
    max_file_bytes: int = Field(500_000_000, gt=0, description="The largest file.")
    max_body_bytes: int = Field(
        10_000_000, gt=0, description="The largest request that is not a file upload."
    )
    max_tokens: int = Field(
        2000, gt=0, description="The longest sentence. A text to classify may be ten times as long."
    )
    allowed_hosts: str = Field("", description="More host names to answer to, separated by commas.")
    trusted_proxies: str = Field(
        "127.0.0.1,::1", description="Addresses and networks whose forwarded headers are believed."
    )
    metrics_token: str | None = Field(
        None,
        min_length=16,
        repr=False,
        description="A secret of 16 characters or more that opens `/metrics` and nothing else.",
    )
    log_level: str = Field(
        "info",
        pattern="^(?i)(debug|info|warning|error)$",
        description="`debug`, `info`, `warning` or `error`.",
    )
    oidc_issuer: str | None = Field(
        None,
        description="The address of an OpenID Connect provider. It must be `https`, unless it is on "
        "loopback.",
    )
    oidc_client_id: str | None = Field(
        None, validate_default=True, description="Skimcoat's client id at the provider."
    )
    oidc_client_secret: str | None = Field(
        None, repr=False, description="Its client secret. Leave it out for a public client."
    )
    oidc_name: str = Field("single sign-on", description="The words after “Sign in with” on the button.")
    oidc_scopes: str = Field(
        "openid profile email", description="Some providers send groups only if you add `groups`."
    )
    oidc_groups_claim: str = Field(
        "groups",
        description="The claim of the ID token or UserInfo that lists groups, or a path such as "
        "`realm_access.roles`.",
    )
    oidc_required_group: str | None = Field(
        None, description="Only this group's members can sign in through the provider."
    )
    oidc_roles: str | None = Field(
        None, description="A JSON object that gives roles to the provider's groups."
    )
    oidc_session_hours: float = Field(
        24, gt=0, le=30 * 24, description="How long a session from the provider lasts, up to 720."
    )

    @field_validator("allowed_hosts")
    @classmethod
    def _names(cls, value: str) -> str:
        if not all(re.fullmatch(r"\*|(\*\.)?([\w-]{1,63}(\.|$))+", name) for name in listed(value)):
            raise ValueError("give names with no scheme or port, as in label.example.org,*.example.net")
        return value

    @field_validator("trusted_proxies")
    @classmethod
    def _networks(cls, value: str) -> str:
        return ",".join(str(ip_network(each, strict=False)) for each in listed(value))

    @field_validator("oidc_issuer")
    @classmethod
    def _issuer(cls, value: str | None) -> str | None:
        if value and (not _ISSUER.fullmatch(value) or "/.well-known/" in value):
            raise ValueError("give the provider's https address, without /.well-known/openid-configuration")
        return value

    @field_validator("oidc_client_id")
    @classmethod
    def _client_id(cls, value: str | None, earlier: ValidationInfo) -> str | None:
        if earlier.data.get("oidc_issuer") and not value:
            raise ValueError(f"with {_PREFIX}OIDC_ISSUER, give the id that the provider has for Skimcoat")
        return value

    @field_validator("oidc_roles")
    @classmethod
    def _roles(cls, value: str | None) -> str | None:
        _read_group_roles(value)
        return value

    @classmethod
    def load(cls, **options: Any) -> "Settings":
        """The environment's settings, under any command-line options that were given."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            name = f"{_PREFIX}{first['loc'][0]}".upper()
            fault = first["msg"].removeprefix("Value error, ")
            raise InputError(f"{name} is {quoted(first['input'])}: {fault}.") from None

    def environment(self) -> dict[str, str]:
        """These settings, for a child process."""
        values = self.model_dump().items()
        return {f"{_PREFIX}{name.upper()}": "" if value is None else str(value) for name, value in values}

    @property
    def database(self) -> "Location":
        # The commands on files read the settings too, and would wait a third of a second for these.
        from sqlalchemy import make_url
        from sqlalchemy.exc import ArgumentError

        if not self.database_url:
            return self.data_dir / "skimcoat.db"
        with suppress(ArgumentError, ValueError):
            url = make_url(self.database_url)
            if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
                return Path(str(url.database))
            if url.get_backend_name() in ("postgresql", "postgres") and "@" not in (url.host or ""):
                return url
        # The value is not shown, since it may hold a password.
        raise InputError(
            f"{_PREFIX}DATABASE_URL must read postgresql://USER:PASSWORD@HOST:PORT/DATABASE "
            "or sqlite:///FILE. Write an @ in the password as %40."
        )

    @property
    def group_roles(self) -> dict[str, list[str]]:
        """For each of the provider's groups, "administrator" or roles like "news/lead"."""
        return _read_group_roles(self.oidc_roles)

    @property
    def address_file(self) -> Path:
        """Where `serve` notes its address, and below it any public one, for the links that commands print."""
        return self.data_dir / "address"

    def own_backups(self) -> list[str]:
        """The names of those that migrations and restores have left in the data folder."""
        patterns = "*.schema-*.db", "before-restore-*.db"
        return sorted(file.name for pattern in patterns for file in self.data_dir.glob(pattern))

    def make_data_dir(self) -> None:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)

    def base_url(self) -> str:
        if self.public_url:
            return self.public_url.rstrip("/")
        if self.address_file.exists():
            return self.address_file.read_text(encoding="utf-8").rpartition("\n")[2]
        return local_url(self.host, self.port)


def _read_group_roles(setting: str | None) -> dict[str, list[str]]:
    try:
        roles = {
            group: each if isinstance(each, list) else [each]
            for group, each in json.loads(setting or "{}").items()
        }
    except (ValueError, AttributeError):
        raise ValueError(
            'give a JSON object, as in {"ml-admins": "administrator", "team": ["news/lead"]}'
        ) from None
    for grant in (grant for grants in roles.values() for grant in grants):
        if not (isinstance(grant, str) and _GRANT.fullmatch(grant)):
            raise ValueError(
                f"{quoted(grant)} is not administrator, PROJECT/annotator, PROJECT/reviewer or PROJECT/lead"
            )
    return roles


def local_url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def listed(setting: str) -> list[str]:
    return setting.replace(",", " ").split()
