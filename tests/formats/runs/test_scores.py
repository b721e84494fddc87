import pytest

from cairn.formats.files import File
from cairn.formats.runs.import_context import ImportContext, QuestionError
from cairn.formats.runs.outcome_file import read_outcomes
from tests.formats.runs.logs import lines, runs

HELLO = [{"role": "user", "content": "Refund"}]


def table(scores):
    return "case,activity,score\n" + "".join(f"{n},find,{s}\n" for n, s in enumerate(scores))


LOGS = [
    table,
    lambda scores: lines(*({"steps": [{"tool": "a"}], "score": each} for each in scores)),
    lambda scores: lines(*({"steps": [{"tool": "a"}], "reward": each} for each in scores)),
    lambda scores: lines(*({"messages": HELLO, "outcome": each} for each in scores)),
]


@pytest.mark.parametrize("log", LOGS)
def test_one_star_of_five_is_no_success(log):
    stars = log([1, 5.0, 4, 2])
    assert [run.score for run in runs(stars)] == [None] * 4
    assert [run.score for run in runs(stars, success=["5", "4"])] == [None, 1, 1, None]
    assert [run.score for run in runs(stars, success=["5", "4"], failure=["1", "2"])] == [
        0,
        1,
        1,
        0,
    ]


@pytest.mark.parametrize("log", LOGS)
def test_outcomes_from_nought_to_one_are_scores(log):
    assert [run.score for run in runs(log([1, 0.5, "failed", float("nan")]))] == [1, 0.5, 0, None]


def test_one_slip_among_scores_costs_only_itself():
    assert [run.score for run in runs(table([1] * 9 + [11]))] == [1] * 9 + [None]


def test_stars_that_show_late_or_in_a_file_of_outcomes_are_asked_about():
    with pytest.raises(QuestionError, match="go up to 5"):
        runs(table([1] * 150 + [2, 3, 5]))
    with pytest.raises(QuestionError, match="go up to 5"):
        read_outcomes(File.of("marks.csv", "id,score\na,1\nb,5\n"), ImportContext())
