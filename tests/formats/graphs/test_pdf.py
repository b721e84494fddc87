import pytest

from cairn.formats.documents import read_passages
from cairn.formats.files import File
from tests.formats.graphs.support import pdf

FULL = "Send the signed form, with the receipt and the photographs, to the head of"


def line(text, y, x=72, size=11):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def shown(*pages):
    marks = {"heading": "#", "item": "-", "paragraph": ""}
    passages = read_passages(File.of("policy", pdf(*pages)))
    return [f"{each.number or marks[each.kind]} {each.text}".strip() for each in passages]


def test_headers_footers_and_watermarks_are_not_among_the_steps():
    def page(number, step):
        return (
            line("Manual", 760, size=16)
            + "BT /F 80 Tf .7 .7 -.7 .7 100 300 Tm (DRAFT) Tj ET\n"
            + line(step, 700)
            + line("Tick the box.", 600)
            + line(f"Shop, sheet {number}", 40, 300)
        )

    pages = page(1, "1. Pack"), page(2, "2. Ship")
    assert shown(*pages) == ["# Manual", "1 Pack", "Tick the box.", "2 Ship", "Tick the box."]
    assert shown(line("1. Pack", 700) + line("Page 1 of 1", 40, 300)) == ["1 Pack"]


@pytest.mark.parametrize(
    "pages",
    [
        [line(f"1. {FULL}", 700) + line("Finance", 686, 90)],
        [line(f"1. {FULL}", 700) + line("Finance", 675, 90)],
        [line(f"1. {FULL}", 90), line("Finance", 700, 90)],
    ],
    ids=["hanging", "double spaced", "over the page"],
)
def test_a_step_that_wraps_stays_whole(pages):
    assert shown(*pages) == [f"1 {FULL} Finance"]


def test_drawn_bullets_stay_apart_however_long_they_are():
    page = line("Do this:", 700) + line(FULL, 686, 90) + line("Pay", 672, 90)
    assert shown(page) == ["Do this:", f"- {FULL}", "- Pay"]


@pytest.mark.parametrize("turn", ["0 1 -1 0 600 0 cm\n", "0 -1 1 0 0 800 cm\n"])
def test_a_page_on_its_side_is_read_along_its_text(turn):
    page = line("Refunds", 500, size=16) + line("1. Find the", 470) + line("order", 457)
    assert shown(turn + page, line("Thank you.", 700)) == [
        "# Refunds",
        "1 Find the order",
        "Thank you.",
    ]


def test_a_marker_in_larger_type_makes_no_heading_and_o_is_a_bullet():
    page = line("1.", 700, size=12) + line("Pay it back", 700, 90)
    page += line("o", 686, 108) + line("Use the card", 686, 126)
    assert shown(page) == ["1 Pay it back", "- Use the card"]


def test_printed_signs_are_not_markdown_and_ligatures_are_letters():
    page = line("> 500: con\\256rm", 700) + line("# of items", 600)
    assert shown(page) == ["> 500: confirm", "# of items"]
