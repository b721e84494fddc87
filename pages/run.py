from cairn.ui.frame import open_page
from cairn.ui.runs.one_run import run_page
from cairn.ui.session import go_to, number_in_address

number = number_in_address("run")
project = open_page(f"Run {number}")
run_page(project, number or go_to("runs", project))
