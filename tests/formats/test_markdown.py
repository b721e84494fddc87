import pytest

from cairn.formats.files import File
from cairn.formats.graphs.catalog import read_graph
from cairn.formats.markdown import CodeBlock, code_blocks, without_marks


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("**Open** the [*order*](file:///a(1)) ![page](b.png)", "Open the order page"),
        ("Delete `*old*.json`", "Delete *old*.json"),
        ("Call __init__ with 2*3*4", "Call __init__ with 2*3*4"),
        (r"Check it** and \*\*", "Check it and **"),
    ],
)
def test_marks_are_taken_off_and_text_stays(marked, plain):
    assert without_marks(marked) == plain


def test_a_code_block_under_an_item_keeps_its_lines():
    assert code_blocks("- See:\n      ```\n      a\n\n      ```") == [
        CodeBlock("      a\n\n", lines_above=2, is_alone=False)
    ]


def test_a_diagram_is_found_in_a_document_that_is_itself_fenced():
    text = "````markdown\n# Refunds\n```mermaid\nflowchart TD\nLook --> Pay\n```\n````"
    assert {"Look", "Pay"} <= {node.name for node in read_graph(File.of("a", text)).graph.nodes}
