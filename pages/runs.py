from cairn.ui.frame import open_page
from cairn.ui.runs import import_form, run_list

project = open_page("Runs")
import_form(project)
run_list(project)
