"""Several files make one graph, in whichever order they come."""

import json
from itertools import permutations

import pytest
from hypothesis import given
from typer.testing import CliRunner

from cairn.cli.main import app
from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.graphs.combining import Part, combined
from cairn.graph.adding import add_as_group
from cairn.graph.checks import check
from cairn.graph.edits import diff
from cairn.graph.joins import find_joins, missing_targets, with_joins
from cairn.workspace.graphs import diagrams, live
from tests.formats.graphs import support
from tests.formats.graphs.support import arrows, offered, read
from tests.graph.strategies import graphs

SIGNAL = """graph TD
Start --> A([Path 1: No signal]) --> B[Restart] -->|works| C([Solved])
B -->|fails| D([Transfer to a person])"""
DATA = """graph TD
Start --> A([Path 2: No data]) --> B[Look at signal] -->|none| C[Run Path 1 first]
B -->|After Path 1| D[Test speed]"""


def added(*files, graph=None):
    """One import after another, each with the joins that are ticked at first."""
    for name, content in files:
        part = Part(name, diagrams.read_or_outline(File.of(name, content)))
        after = combined(graph, [part], adds=True)
        after = with_joins(after, [join for join in find_joins(after) if join.is_sure])
        assert graph is None or "remove" not in {edit.action for edit in diff(graph, after)}
        graph = after
    assert sum(node.is_start for node in graph.nodes) == 1
    return graph


def process(key, *steps):
    tags = [
        "startEvent",
        *("callActivity" if ">" in step else "task" for step in steps),
        "endEvent",
    ]
    named = (step.partition(">") for step in ("", *steps, ""))
    nodes = "".join(
        f'<{tag} id="{key}{n}" name="{name}" calledElement="{called}"/>'
        for n, (tag, (name, _, called)) in enumerate(zip(tags, named, strict=True))
    )
    flows = (
        f'<sequenceFlow sourceRef="{key}{n}" targetRef="{key}{n + 1}"/>'
        for n in range(len(steps) + 1)
    )
    return f'<process id="{key}">{nodes}{"".join(flows)}</process>'


@given(graphs(), graphs() | support.graphs())
def test_adding_only_adds_and_leaves_one_way_in(base, other):
    graph = add_as_group(base, other, "New")
    assert {edit.action for edit in diff(base, graph)} <= {"add"}
    assert sum(node.is_start for node in graph.nodes) == 1
    new = [node for node in graph.nodes if node.group.startswith("New")]
    assert [n.name for n in new if n.is_step] == [n.name for n in other.nodes if n.is_step]
    assert len(graph.edges) >= len(base.edges) + len(other.edges)


@pytest.mark.parametrize("files", list(permutations([("a", SIGNAL), ("b", DATA)])))
def test_a_reference_leads_there_and_back_whichever_comes_first(files):
    graph = added(*files)
    assert {node.group for node in graph.nodes} == {"", "Path 1: No signal", "Path 2: No data"}
    assert set(offered(graph, "Look at signal")) == {"Restart", "Test speed"}
    assert {each for each in arrows(graph) if each.startswith(("Solved", "Transfer"))} == {
        "Solved -you came from “Look at signal”-> Test speed",
        "Solved -otherwise-> Finish",
    }
    assert (check(graph), find_joins(graph), missing_targets(graph)) == ([], [], [])


def test_a_reference_to_a_missing_part_is_named():
    (sentence,) = missing_targets(added(("b", DATA)))
    assert sentence.startswith("“Run Path 1 first” refers to something that is not in the graph")


@pytest.mark.parametrize(
    ("label", "after_ask"),
    [
        ("See Path 1", {"Restart", "Log"}),
        ("Follow the refund procedure", {"Pay back", "Log"}),
        ("Check the mast, see Path 1", {"Check the mast, see Path 1"}),
        ("Do not run Path 1", {"Do not run Path 1"}),
        ("Run Path 11", {"Run Path 11"}),
        ("Call refunds", {"Call refunds"}),
    ],
)
def test_only_a_reference_is_joined(label, after_ask):
    caller = f'graph TD\nAsk --> R["{label}"] --> Log'
    graph = added(("a", SIGNAL), ("refunds.txt", "1. Pay back"), ("main", caller))
    assert set(offered(graph, "Ask")) == after_ask


def test_a_reference_with_two_likely_targets_waits_for_a_person():
    graph = add_as_group(added(("a", SIGNAL)), read(SIGNAL).graph, "Copy")
    joins = find_joins(add_as_group(graph, read(DATA).graph, "Data"))
    assert [join.is_sure for join in joins] == [False, False]


@pytest.mark.parametrize("order", ["one file", "caller first", "caller last"])
def test_a_call_activity_runs_its_process(order):
    both = [process("main", "Ask", "Settle>money", "Thank"), process("money", "Pay")]
    texts = {"one file": ["".join(both)], "caller first": both, "caller last": both[::-1]}[order]
    graph = added(*((f"f{n}", f"<definitions>{t}</definitions>") for n, t in enumerate(texts)))
    assert "Pay" in offered(graph, "Ask")
    is_own_job = order != "one file"
    assert set(offered(graph, "Pay")) == ({"Thank", None} if is_own_job else {"Thank"})
    assert ("Pay" in offered(graph)) == is_own_job


def test_the_same_group_is_not_added_twice():
    with pytest.raises(CairnError, match="There is a group “Path 1: No signal” already"):
        added(("a", SIGNAL), ("a", SIGNAL))


def test_the_telecom_diagrams_and_policy_make_one_graph_in_any_order(corpus):
    paths = [*corpus.glob("graphs/dot/tau2-*"), corpus / "sop/tau2-telecom-main_policy.md"]
    files = [(path.name, path.read_bytes()) for path in sorted(paths)]
    one, other = added(*files), added(*reversed(files))
    assert arrows(one) == arrows(other)
    assert [each.message for each in check(one) if "unsure" not in each.message] == []
    assert "Step 1.0: Check if user is facing a no service issue" in offered(
        one, "Step 3.1: Verify Network Service Status"
    )
    assert any("deny user requests" in rule.sentence for rule in one.rules)


def test_the_command_adds_and_joins(user_context, tmp_path, monkeypatch):
    monkeypatch.setattr("cairn.cli.shared.process_context", lambda: user_context)

    def cairn(*arguments):
        result = CliRunner().invoke(app, ["graph", "import", *map(str, arguments), "--json"])
        assert result.exit_code == 0, result.exception
        return json.loads(result.stdout)

    (signal := tmp_path / "signal.mmd").write_text(SIGNAL)
    (data := tmp_path / "data.mmd").write_text(DATA)
    cairn("both", data, signal)
    assert "Restart" in offered(live.version(user_context.open("both")).graph, "Look at signal")
    cairn("apart", data, "--group", "Data")
    assert cairn("apart", signal, "--add", "--no-join")["warnings"][0].startswith("Not joined")
    second = cairn("apart", signal, "--add")
    assert second["proposal"]
    assert second["warnings"][0].startswith("Joined: “Run Path 1 first” in “Data” leads to")
