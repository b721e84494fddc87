"""Replay: evolves the retail logs from a lone start node, and scores each passed round on test."""

import tempfile
from pathlib import Path

from benchmarks.tau2_logs import log_files
from cairn.evolution.induction import induce
from cairn.gate import verdict_text
from cairn.gate.decision import GateOutcome
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.evolution.evidence.replay import ReplayEvidence
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.runs import importing
from cairn.workspace.workspace import open_user_context

ROUNDS = 8


def report(project: Project) -> None:
    evolution_id = evolutions.start(project, ROUNDS).id
    for number in range(1, ROUNDS + 1):
        if not rounds.play_round(project, evolution_id, number):
            break
    evolution, fitter = evolutions.get(project, evolution_id), SnapshotFitter(project)
    graphs = {"Lone start": evolution.base.graph}
    for proposal in evolution.rounds:
        print(f"Round {proposal.round}: {proposal.outcome}. {proposal.title}")
        if proposal.outcome is GateOutcome.PASSED:
            graphs[f"Round {proposal.round}"] = proposal.candidate.graph
    # Test is read only now, when every choice has been made.
    source, start = ReplayEvidence(project), fitter.fit(evolution.base.graph).advisor
    for name, graph in (graphs | {"graph induce": induce(fitter.training)}).items():
        test = source.test(start, fitter.fit(graph).advisor, "")
        fit, effect = verdict_text.points(test.candidate), verdict_text.headline(test)
        print(f"| {name} | {len(graph.nodes)} | {len(graph.edges)} | {fit} | {effect} |")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        user_context = open_user_context(Path(folder) / "retail.db")
        importing.import_runs(user_context, "retail", log_files("retail"))
        report(user_context.open("retail"))
        user_context.database.close()


if __name__ == "__main__":
    main()
