"""What whoever runs Cairn sets, through CAIRN_* environment variables."""

from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from cairn.errors import CairnError, explain_invalid


class EnvironmentVariables(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CAIRN_", env_ignore_empty=True)

    db: str = Field(default_factory=lambda: str(user_data_path("cairn", False) / "cairn.db"))
    user: str = "Local user"  # the name in the history
    admins: str = ""  # addresses that are admins of every project, once signed in
    assume_verified: bool = False  # for a provider that checks addresses, and does not say so
    rate_limit: int = Field(default=60_000, ge=1)  # API requests a minute, from one caller
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def admin_addresses(self) -> list[str]:
        return self.admins.casefold().replace(",", " ").split()


def environment() -> EnvironmentVariables:
    try:
        return EnvironmentVariables()
    except ValidationError as error:
        raise CairnError(f"A CAIRN_ variable is wrong: {explain_invalid(error)}.") from error
