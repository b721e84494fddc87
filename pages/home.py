from cairn.ui.frame import open_page
from cairn.ui.home import home_page

home_page(open_page("Home"))
