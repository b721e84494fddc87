from cairn.ui.frame import open_page
from cairn.ui.runs import import_form, run_list, run_timeline
from cairn.ui.session import number_in_address

project = open_page("Runs")
if number := number_in_address("run"):
    run_timeline(project, number)
else:
    import_form(project)
    run_list(project)
