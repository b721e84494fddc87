from cairn.ui.experiments.page import show_experiment
from cairn.ui.frame import open_page
from cairn.ui.session import go_to, number_in_address

number = number_in_address("experiment")
project = open_page(f"Experiment {number}")
show_experiment(project, number or go_to("review", project, view="Experiments"))
