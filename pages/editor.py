from cairn.ui.editor.page import editor
from cairn.ui.frame import open_page

editor(open_page("Editor"))
