from cairn.ui.frame import open_page
from cairn.ui.goals.page import goals_page

goals_page(open_page("Goals"))
