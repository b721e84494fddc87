"""`cairn compare`"""

from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, show, tell, user_context
from cairn.errors import CairnError
from cairn.gate import verdict_text
from cairn.guidance.settings import Arm
from cairn.runs.model import Split
from cairn.workspace import reports
from cairn.workspace.evolution import comparing


def compare(
    project: ProjectName,
    version: Annotated[
        list[int] | None, typer.Option(help="A version's number; repeat it. Default: the live one.")
    ] = None,
    arm: Annotated[list[Arm] | None, typer.Option(help="A way of advising; repeat it.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="A model on the solver's server; repeat it.")
    ] = None,
    split: Annotated[Split, typer.Option(help="Each look at test is counted.")] = Split.VALIDATION,
    tasks: Annotated[int, typer.Option(help="At most this many tasks.")] = 100,
    chart: Annotated[Path | None, typer.Option(help="Write the chart to this HTML file.")] = None,
    json: Json = False,
) -> None:
    """Run versions, guidance arms and solver models on the same held-out tasks."""
    if chart and (chart.is_dir() or not chart.parent.is_dir()):
        raise CairnError(f"{chart} cannot be written. Name a file in a folder that exists.")
    opened = user_context().open(project)
    plan = comparing.arrange(opened, version or (), arm or (), model or (), split, tasks)
    tell(str(comparing.cost(opened, plan)))
    comparison = comparing.compare(opened, plan)
    results = comparison.results or ()
    show(reports.of_comparison(comparison), json, map(verdict_text.variant_result, results))
    if chart:
        from cairn.ui.evolution.variant_chart import variant_chart  # Plotly is slow to load

        try:
            variant_chart(results).write_html(chart)
        except OSError as error:
            raise CairnError(f"{chart} cannot be written: {error.strerror}.") from error
