"""Each project's autopilot, with all that it needs to go on after a kill."""

from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import uuid4

from sqlmodel import Field, Session, select

from cairn.records.autopilot import AutopilotSettings
from cairn.store.columns import ProjectPart, enum_field, json_field


class CycleStage(StrEnum):
    WAITING = "waiting"
    EVOLVING = "evolving"
    TRYING = "trying"


def new_job_id() -> str:
    return f"autopilot-{uuid4().hex}"


class AutopilotRow(ProjectPart, table=True):
    __tablename__ = "autopilot"

    is_on: bool = False
    author: str
    settings: AutopilotSettings = json_field(AutopilotSettings)
    stage: CycleStage = enum_field(CycleStage, default=CycleStage.WAITING)
    job_id: str = Field(default_factory=new_job_id)  # of its next step
    scored_runs: int = 0  # when its last cycle began
    cycle_starts: tuple[datetime, ...] = json_field(tuple[datetime, ...], default=())
    note: str = ""  # how its last cycle ended


def find(session: Session, **equal_to: Any) -> list[AutopilotRow]:
    return list(session.exec(select(AutopilotRow).filter_by(**equal_to)))
