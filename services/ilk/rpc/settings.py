"""Settings from the environment. docs/operations.md describes each variable."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, FilePath, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ilk.errors import SetupError

SECONDS_PER_DAY = 86400
Seconds = Annotated[float, Field(gt=0, le=10 * 365 * SECONDS_PER_DAY)]
Count = Annotated[int, Field(ge=1, le=1000)]


class Settings(BaseSettings):
    """Each field is read from ILK_ and its name in capitals, so the field names are public."""

    model_config = SettingsConfigDict(env_prefix="ILK_", env_ignore_empty=True, frozen=True)

    # Addresses as HOST:PORT. A service without one runs in this process.
    listen: str = "127.0.0.1:50051"
    metrics: str = ""
    retrieval: str = ""
    topics: str = ""
    classes: str = ""
    scoring: str = ""

    token: SecretStr = SecretStr("")
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    tls_ca: FilePath | None = None

    most_calls: Count = 16  # concurrent calls in a server
    most_streams: Count = 32  # concurrent job watches and uploads, in addition
    timeout_seconds: Seconds = 300  # of a client's call
    retry_seconds: Seconds = 3  # for which a client retries an unavailable service
    grace_seconds: Seconds = 20  # for which a stopping server lets calls finish
    version_seconds: Seconds = 3600  # for which an index version is kept after its last use
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    redis_url: SecretStr = SecretStr("")
    roots: Annotated[tuple[Path, ...], NoDecode] = ()  # the directories that jobs may read and write
    window: Count = 64  # subtasks of one job that are in the queue at once
    lease_seconds: Seconds = 6  # after which a silent worker's tasks run again
    stall_seconds: Seconds = SECONDS_PER_DAY  # after which a job that waits for a service fails
    result_seconds: Seconds = 7 * SECONDS_PER_DAY  # for which a job's results are kept

    @field_validator("roots", mode="before")
    @classmethod
    def _split_paths(cls, value: object) -> object:
        if isinstance(value, str):
            return [path for path in value.split(os.pathsep) if path]
        return value

    @field_validator("log_level", mode="before")
    @classmethod
    def _normalize_log_level(cls, value: str) -> str:
        return value.upper()

    @field_validator("token")
    @classmethod
    def _validate_token(cls, value: SecretStr) -> SecretStr:
        token = value.get_secret_value().strip()  # a secret read from a file often ends in a line break
        if not (token.isascii() and token.isprintable()):  # it is sent as a header
            raise ValueError("it must be printable ASCII")
        return SecretStr(token)

    def get_host_address(self, host: str) -> str:
        """Return the address of the internal service host `host`, such as "topics", or "" if none is set."""
        return getattr(self, host)


def load_settings(**overrides: Any) -> Settings:
    """Read the environment. Each of `overrides` that is not None replaces its variable."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        # Pydantic's own message quotes the value, which may be a secret.
        first_error = error.errors()[0]
        variable = f"ILK_{str(first_error['loc'][0]).upper()}"
        raise SetupError(f"{variable} is invalid: {first_error['msg']}.") from None
