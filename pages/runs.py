from cairn.ui.frame import open_page
from cairn.ui.runs.page import runs_page

runs_page(open_page("Runs"))
