import io
import zipfile

import pytest
from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from cairn.errors import CairnError
from cairn.formats.documents import read_passages
from cairn.formats.files import File
from cairn.formats.graphs import outline
from tests.formats.graphs.support import arrows, zipped

COMPATIBILITY = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


def saved(body, numbering="", styles=""):
    document, content = Document(), io.BytesIO()
    lists = document.part.numbering_part.element
    lists.clear()
    for part, xml in (
        (document.element.body, body),
        (lists, numbering),
        (document.styles.element, styles),
    ):
        part.extend(parse_xml(f"<all {nsdecls('w')} {COMPATIBILITY}>{xml}</all>"))
    document.save(content)
    return content.getvalue()


def passages(*parts):
    return read_passages(File.of("policy", saved(*parts)))


def shown(*parts):
    marks = {"heading": "#", "item": "-", "paragraph": ""}
    return [f"{each.number or marks[each.kind]} {each.text}".strip() for each in passages(*parts)]


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, style="Normal", settings=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{settings}</w:pPr>{run(text)}</w:p>'


def numbered(key, level=0):
    return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{key}"/></w:numPr>'


def item(text, key=1, level=0):
    return paragraph(text, settings=numbered(key, level))


def level(at=0, form="decimal", pattern="%1.", start=1, style=""):
    return (
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>'
        f'<w:pStyle w:val="{style}"/><w:lvlText w:val="{pattern}"/></w:lvl>'
    )


def instance(key, of, overrides=""):
    return f'<w:num w:numId="{key}"><w:abstractNumId w:val="{of}"/>{overrides}</w:num>'


def definition(key, levels):
    return f'<w:abstractNum w:abstractNumId="{key}">{levels}</w:abstractNum>{instance(key, key)}'


def style(key, settings="", based_on="Normal"):
    return (
        f'<w:style w:type="paragraph" w:styleId="{key}"><w:name w:val="{key}"/>'
        f'<w:basedOn w:val="{based_on}"/><w:pPr>{settings}</w:pPr></w:style>'
    )


def table(*rows):
    cells = ("".join(f"<w:tc>{cell}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def test_text_is_read_as_it_stands_once_changes_are_accepted():
    body = (
        f"<w:p>{run('Do ')}<w:ins>{run('not ')}</w:ins><w:moveFrom>{run('ever ')}</w:moveFrom>"
        f"<w:del><w:r><w:delText>always </w:delText></w:r></w:del>{run('hint', '<w:vanish/>')}"
        f"{run('repeat step ')}<w:fldSimple>{run('2')}</w:fldSimple></w:p>"
        + paragraph("", settings=numbered(1) + "<w:rPr><w:del/></w:rPr>")
        + item("Pay")
    )
    assert shown(body, definition(1, level())) == ["Do not repeat step 2", "1 Pay"]


def test_content_controls_and_text_boxes_are_read_once_and_the_table_of_contents_is_not():
    box = f"<w:txbxContent>{paragraph('Ask first')}</w:txbxContent>"
    body = (
        f"<w:sdt><w:sdtContent>{paragraph('1. Refunds 4', 'toc 1')}{paragraph('Pay')}"
        f"</w:sdtContent></w:sdt><w:p>{run('Ship')}<w:r><mc:AlternateContent>"
        f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
        "</w:r></w:p>"
    )
    assert shown(body, "", style("toc 1")) == ["Pay", "Ship", "Ask first"]


def test_lists_count_as_word_counts_them():
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    bullets = f'<w:lvlOverride w:ilvl="0">{level(form="bullet")}</w:lvlOverride>'
    numbering = (
        definition(1, level() + level(1, pattern="%2."))
        + definition(2, level(start=7))
        + definition(3, level(form="lowerLetter"))
        + instance(4, 1, restart)
        + instance(5, 2, bullets)
    )
    body = [item("A"), item("B", 1, 1), item("C", 3), paragraph("H", "Heading1"), item("D")]
    body += [item("E", 2), item("F", 4), item("G", 4), item("I", 5), item("J", 0)]
    expected = ["1 A", "1.1 B", "a C", "# H", "2 D", "7 E", "1 F", "2 G", "- I", "J"]
    assert shown("".join(body), numbering) == expected


def test_styles_pass_on_their_list_and_outline_level():
    levels = level(style="Step") + level(1, "bullet", style="Point")
    numbering = definition(1, '<w:numStyleLink w:val="Steps"/>')
    numbering += definition(2, f'<w:styleLink w:val="Steps"/>{levels}')
    in_list = '<w:numPr><w:numId w:val="1"/></w:numPr>'
    styles = style("Step", in_list) + style("Point", in_list) + style("Risky", based_on="Step")
    styles += style("Chapter", based_on="Heading2")
    body = paragraph("Refunds", "Chapter") + paragraph("Pay", "Risky") + paragraph("Cash", "Point")
    found = [(each.kind, each.level, each.number) for each in passages(body, numbering, styles)]
    assert found == [("heading", 2, ""), ("item", 0, "1"), ("item", 1, "")]


def test_headings_that_word_numbers_follow_one_another():
    numbering = definition(1, level(pattern="Step %1:") + level(1, pattern="%2."))
    check, pay = (paragraph(text, "Heading1", numbered(1)) for text in ("Check", "Pay"))
    found = passages(check + pay + item("Sign", 1, 1), numbering)
    assert found[-1].number == "1"
    assert arrows(outline.draft("policy", found).graph) == {
        "Step 1: Check -> Step 2: Pay",
        "Step 2: Pay -> Sign",
    }


def test_a_table_of_steps_keeps_its_numbers_lists_and_equal_cells():
    body = table(
        [item(""), paragraph("Pack") + item("Fold", 2), paragraph("")],
        [item(""), paragraph("Ship"), paragraph("yes"), paragraph("yes")],
        [f"<w:tcPr><w:vMerge/></w:tcPr>{item('')}", table([paragraph("By air")])],
        [paragraph("3"), paragraph("Bill")],
    )
    numbering = definition(1, level()) + definition(2, level())
    assert shown(body, numbering) == ["1 Pack", "1.1 Fold", "2 Ship yes yes", "By air", "3 Bill"]


def test_a_list_may_be_typed_with_line_breaks():
    lines = "<w:r><w:br/></w:r>".join(map(run, ["Do this:", "1. Pack the", "box", "2. Ship"]))
    assert shown(f"<w:p>{lines}</w:p>") == ["Do this:", "1 Pack the box", "2 Ship"]


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        (b"document.main+xml", b"template.main+xml"),
        (
            b"schemas.openxmlformats.org/officeDocument/2006/relationships",
            b"purl.oclc.org/ooxml/officeDocument/relationships",
        ),
    ],
)
def test_other_kinds_of_word_file_are_not_called_damaged(usual, other):
    with zipfile.ZipFile(io.BytesIO(saved(paragraph("Pay")))) as archive:
        parts = {name: archive.read(name).replace(usual, other) for name in archive.namelist()}
    with pytest.raises(CairnError, match="Save it as an ordinary Word document"):
        read_passages(File.of("policy", zipped(parts)))
