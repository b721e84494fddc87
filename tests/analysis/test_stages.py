import pytest

from cairn.analysis.fitting import fit_snapshot
from cairn.analysis.stage_mapper import mapped_steps
from cairn.evolution.induction import induce
from cairn.formats.files import File
from cairn.formats.runs.catalog import read_runs
from cairn.graph.checks import check
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Run, Split, Step
from cairn.runs.splits import Training
from tests.builders import graph, run

NAMES = ["Ann", "Bob", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo", "Kit", "Lu"]


def training(runs):
    return Training(each.model_copy(update={"split": Split.TRAIN}) for each in runs)


def advised(runs, steps):
    """The labels of the learned stages, and of the one advised after each of these steps."""
    learned = induce(training(runs))
    assert check(learned) == []
    advice_session, following = (
        AdviceSession(Advisor(learned, fit_snapshot(learned, training(runs))), ""),
        [],
    )
    for step in steps:
        advice_session.follow(step)
        following.append(advice_session.advise().next[0].label)
    return learned, following


def shell(*commands):
    return [Step(tool="bash", arguments={"command": command}) for command in commands]


def test_one_shell_gives_stages_that_advice_follows():
    runs = [
        Run(
            task=n,
            steps=shell(
                f"grep -r {n} .", f"sed -i s/{n}/x/ a", "python -m pytest", "git commit -a"
            ),
        )
        for n in NAMES
    ]
    _, following = advised(runs, shell("rg new", "awk 1 b", "pytest -x", "git commit"))
    assert following == ["Reshape text", "Run tests", "Git commit", "Finish"]


def test_a_program_that_does_everything_is_split_by_what_it_hands_over_to():
    runs = [
        Run(task=n, steps=shell(f"find /{n}", "find . | wc -l", "find . -delete")) for n in NAMES
    ]
    _, following = advised(runs, shell("find /x -name y", "find /y -type f | wc"))
    assert following == ["Count", "Delete files"]


def test_a_search_tool_is_not_split_by_the_first_word_of_its_query():
    runs = [
        Run(
            task=n,
            steps=[Step(tool="search", arguments={"query": f"{w} {n}"}) for w in ("who", "why")],
        )
        for n in NAMES
    ]
    assert [node.id for node in induce(training(runs)).nodes] == ["start", "search", "end"]


def talk(name, number):
    return [
        Step(text=f"Hello {name}. Could you please provide your order number?"),
        Step(actor="user", text="Could you please confirm that you want to proceed?"),
        Step(text=f"Please confirm that you want to cancel order {number}, {name}."),
        Step(text="Vielen Dank und bis bald."),
    ]


def test_messages_give_named_stages_that_hold_nobodys_particulars():
    runs = [Run(task=name, steps=talk(name, n)) for n, name in enumerate(NAMES, 100)]
    learned, following = advised(runs, talk("Zoe", 7))
    assert following == ["Ask to confirm"] * 2 + ["Say “Vielen und bis bald.”", "Finish"]
    assert learned.name_of(learned.edges_from("start")[0].target) == "Ask for order number"
    assert not any(word in learned.model_dump_json() for word in ("Ann", "Bob", "100"))


@pytest.mark.parametrize(
    ("pattern", "stages"),
    [
        ("cairn/*.jsonl", {"Find files", "Search text", "Compare or checksum"}),
        (
            "tau2-bench/*gpt-4.1-retail.json",
            {"Ask for email", "Ask to confirm", "Report what was done"},
        ),
    ],
)
def test_real_logs_with_no_telling_tools_give_a_small_graph_of_stages(corpus, pattern, stages):
    paths = sorted((corpus / "traces").glob(pattern))
    runs = [each for path in paths for each in read_runs(File.of(path.name, path.read_bytes()))]
    kept = [
        r.model_copy(update={"steps": tuple(s for s in r.steps if s.tool in (None, "bash"))})
        for r in runs
    ]
    learned = induce(training(kept))
    assert stages <= {node.name for node in learned.nodes}
    assert (len(learned.nodes) <= 20, check(learned)) == (True, [])


def test_a_runs_moments_show_where_it_left_the_graph_looped_and_skipped():
    drawn = graph("start>a>b>a", "b>c>end", "c needs b")
    mapped_run = mapped_steps(drawn, run("a c! x b a"))
    assert [moment.left_graph for moment in mapped_run] == [False, True, True, False, False, True]
    assert [moment.looped for moment in mapped_run] == [False, False, False, False, True, False]
    assert mapped_run[1].skipped == ("b",)


def test_what_the_user_says_is_no_stage_of_the_agent():
    learned = induce(training(Run(task=n, steps=talk(n, 1)) for n in NAMES))
    asked = talk("Zoe", 1)[0]
    mapped_run = mapped_steps(
        learned, Run(steps=[asked.model_copy(update={"actor": "user"}), asked])
    )
    assert [moment.node is None for moment in mapped_run[:2]] == [True, False]
