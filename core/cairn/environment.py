"""What whoever runs Cairn sets, through CAIRN_* environment variables."""

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CAIRN_", env_ignore_empty=True)

    db: str = Field(default_factory=lambda: str(user_data_path("cairn", False) / "cairn.db"))
    user: str = "Local user"  # the name in the history
