from cairn.ui.frame import open_page
from cairn.ui.playground.page import show_playground

show_playground(open_page("Playground"))
