"""Which advice a run gets. It follows from the run's id, so every process assigns alike."""

from enum import StrEnum

from cairn.values import Value, digest_of_texts

START_HEADER = "X-Cairn-Start"  # on a request for the release: the id of the run that begins


class RunArm(StrEnum):
    LIVE = "live"
    CANDIDATE = "candidate"
    CONTROL = "control"  # no advice


class Draw(Value):
    """One randomization: an experiment's, or the control group's."""

    salt: str  # names it too, since a restore can give its number to another
    share: float

    def picks(self, run_id: str) -> bool:
        """A run that one share picks is picked by every larger one."""
        return int(digest_of_texts(self.salt, run_id), 16) < self.share * 2**128


class Assignment(Value):
    """The draws as they stood when a run began, and so the chances that it had."""

    control: Draw | None = None
    experiment: Draw | None = None

    def arm_of(self, run_id: str) -> RunArm:
        if self.control and self.control.picks(run_id):
            return RunArm.CONTROL
        is_picked = self.experiment and self.experiment.picks(run_id)
        return RunArm.CANDIDATE if is_picked else RunArm.LIVE
