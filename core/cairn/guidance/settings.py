"""How a guide advises. Each arm of the published ablations is one choice of these settings."""

from enum import StrEnum

from pydantic import Field

from cairn.values import Value


class Scope(StrEnum):
    """How much of the graph is shown at each step."""

    NOTHING = "nothing"
    LOCAL = "local"
    WHOLE = "whole"
    NODES = "nodes"  # with no transitions


class Preplay(StrEnum):
    OFF = "off"
    SUGGESTED = "suggested"
    ENFORCED = "enforced"


class GuideSettings(Value):
    scope: Scope = Scope.LOCAL
    use_model: bool = False  # to word the advice and to make the plan, if there is a model
    preplay: Preplay = Preplay.OFF
    reliability: bool = True  # whether what was learned from runs ranks the steps
    recall: int = Field(default=0, ge=0, le=10)  # similar past runs to show
    approved_only: bool = False
    budget: int = Field(default=1_500, ge=100, le=100_000)  # characters


class Arm(StrEnum):
    NONE = "none"
    WHOLE_TEXT = "whole_text"
    WHOLE_MODEL = "whole_model"
    LOCAL_TEMPLATE = "local_template"
    LOCAL_MODEL = "local_model"
    PREPLAY = "preplay"
    ENFORCED = "enforced"
    NO_TRANSITIONS = "no_transitions"
    NO_RELIABILITY = "no_reliability"
    RECALL = "recall"

    @property
    def label(self) -> str:
        return _ARMS[self][0]

    @property
    def settings(self) -> GuideSettings:
        return _ARMS[self][1]


_WHOLE = 20_000  # characters: room for a graph of a few hundred edges
_ARMS = {
    Arm.NONE: ("No advice", GuideSettings(scope=Scope.NOTHING)),
    Arm.WHOLE_TEXT: ("Whole graph as text", GuideSettings(scope=Scope.WHOLE, budget=_WHOLE)),
    Arm.WHOLE_MODEL: (
        "Whole graph through a model",
        GuideSettings(scope=Scope.WHOLE, use_model=True, budget=_WHOLE),
    ),
    Arm.LOCAL_TEMPLATE: ("Next steps from a template", GuideSettings()),
    Arm.LOCAL_MODEL: ("Next steps through a model", GuideSettings(use_model=True)),
    Arm.PREPLAY: ("Plan suggested", GuideSettings(scope=Scope.NOTHING, preplay=Preplay.SUGGESTED)),
    Arm.ENFORCED: ("Plan enforced", GuideSettings(scope=Scope.NOTHING, preplay=Preplay.ENFORCED)),
    Arm.NO_TRANSITIONS: ("Steps with no transitions", GuideSettings(scope=Scope.NODES)),
    Arm.NO_RELIABILITY: ("Next steps with no reliability", GuideSettings(reliability=False)),
    Arm.RECALL: ("Recalled runs alone", GuideSettings(scope=Scope.NOTHING, recall=3)),
}
