from cairn.ui.frame import open_page
from cairn.ui.runs import run_timeline
from cairn.ui.session import go_to, number_in_address

number = number_in_address("run")
project = open_page(f"Run {number}")
run_timeline(project, number or go_to("runs", project))
