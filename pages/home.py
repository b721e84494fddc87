from cairn.ui.frame import open_page
from cairn.ui.home import first_steps, overview
from cairn.workspace import live, runs

project = open_page("Home")
run_count = sum(split.runs for split in runs.counts(project).values())
if version := live.version(project):
    overview(project, version, run_count)
else:
    first_steps(project, run_count)
