from cairn.ui.editor.page import editor, read_only
from cairn.ui.frame import open_page
from cairn.workspace.team.rights import Right

project = open_page("Editor")
(editor if project.may(Right.EDIT) else read_only)(project)
