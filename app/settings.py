"""The service's settings. Each is also the environment variable SKIMCOAT_<NAME>."""

import logging
import os
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from skimcoat.models.errors import InputError, quoted

_PREFIX = "SKIMCOAT_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("skimcoat-data")
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+/?$")
    processes: int = Field(default_factory=lambda: min(os.cpu_count() or 1, 8), ge=1)
    lease_seconds: float = Field(1800, gt=0)
    max_file_bytes: int = Field(500_000_000, gt=0)
    max_body_bytes: int = Field(10_000_000, gt=0)
    max_tokens: int = Field(2000, gt=0)

    @classmethod
    def load(cls, **options: Any) -> "Settings":
        """The environment's settings, under any command-line options that were given."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            name = f"{_PREFIX}{first['loc'][0]}".upper()
            raise InputError(f"{name} is {quoted(first['input'])}: {first['msg']}.") from None

    def environment(self) -> dict[str, str]:
        """These settings, for a child process."""
        values = self.model_dump(exclude_none=True)
        return {f"{_PREFIX}{name.upper()}": str(value) for name, value in values.items()}

    @property
    def database_file(self) -> Path:
        return self.data_dir / "skimcoat.db"

    @property
    def address_file(self) -> Path:
        """Where `serve` notes its address, so that other commands print links that reach it."""
        return self.data_dir / "address"

    def base_url(self) -> str:
        if self.public_url:
            return self.public_url.rstrip("/")
        if self.address_file.exists():
            return self.address_file.read_text(encoding="utf-8")
        return local_url(self.host, self.port)


def local_url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def configure_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("skimcoat").setLevel(logging.INFO)
