import csv
import io
import re
from zipfile import ZipFile

import pytest
from hypothesis import given
from openpyxl import Workbook

from cairn.errors import CairnError
from cairn.formats.graphs.catalog import write_graph
from cairn.formats.graphs.labels import one_line
from cairn.graph.model import Relation
from tests.formats.graphs.support import arrows, awkward_graph, graphs, kinds, read, texts, zipped

CLEAN = "from,relation,to,condition\nStart,LEADS_TO,Pay,\nPay,TRIGGERS,Ship,paid\n"


def workbook(**sheets):
    book, content = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Our process, 2026\n,,,\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        "Step,Target,When,Type,Source\n1,Pay,,,Start\n2,Ship,paid,triggers, PAY".replace(
            "Step", "No."
        ),
        "Start,leads to,Pay\nPay,Triggers,Ship,paid",
        "|From|Relation|To|If|\n|---|:-:|---|---|\n|Start|then|Pay||\n|Pay|triggers|Ship|paid|",
        workbook(
            Notes=[["x"]], Flow=[["Title"], [], *([None, *r] for r in csv.reader(CLEAN.split()))]
        ),
    ],
    ids=range(9),
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(content):
    graph = read(content).graph
    assert graph == read(CLEAN).graph
    assert arrows(graph) == {"Start -> Pay", "Pay -paid-> Ship"}
    assert graph.edges[1].relation is Relation.TRIGGERS


def test_accents_match_however_they_are_encoded():
    assert len(read("from,to\na,Pr\u00fcfe\nPru\u0308fe,b").graph.nodes) == 3


def test_what_does_not_fit_is_listed():
    result = read("From,Relation,To,Owner\nPaid?,yes,Ship,Ann\n,then,Lost,\nAlone,,,\n")
    assert arrows(result.graph) == {"Paid? -yes-> Ship"}
    assert kinds(result.graph) == {"Paid?": "reasoning", "Ship": "action", "Alone": "action"}
    assert result.warnings == (
        "Left out, the columns: “Owner”.",
        "Read as conditions, since they are not relations: “yes”.",
        "Left out, as From is empty: row 3.",
        "No edge, as To is empty: row 4.",
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\nx,y\n", "no header row with the columns From and To"),
        ('from,to\n"open,b\nc,d\n', "a quoted cell does not end"),
        ("from,to\nAsk, then wait,Ship\n", "row 2: there are more cells than columns"),
    ],
)
def test_an_ambiguous_table_is_refused(content, cause):
    with pytest.raises(CairnError, match=cause):
        read(content, "steps.csv")


def _with_sheet(rows):
    with ZipFile(io.BytesIO(workbook())) as empty:
        parts = {name: empty.read(name).decode() for name in empty.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    filled = re.sub("<sheetData.*(?=<pageMargins)", f"<sheetData>{rows}</sheetData>", parts[sheet])
    return zipped(parts | {sheet: filled})


def test_a_formula_counts_as_its_saved_result():
    cell = '<c t="str"><f>{}</f><v>{}</v></c>'.format
    rows = (
        f"<row>{cell('X1', 'From')}{cell('X2', 'To')}</row><row>{cell(1, 'a')}{cell(2, 'b')}</row>"
    )
    assert arrows(read(_with_sheet(rows)).graph) == {"a -> b"}


def test_a_small_workbook_that_spans_millions_of_cells_is_refused():
    rows = "".join(f'<row r="{n}"><c r="XFD{n}"/></row>' for n in range(1, 400))
    with pytest.raises(CairnError, match="5,000,000 cells"):
        read(_with_sheet(rows))


def test_a_cell_that_starts_with_an_equals_sign_stays_text():
    written = write_graph(awkward_graph(), "csv")
    cells = [cell for row in csv.reader(io.StringIO(written)) for cell in row]
    assert "'=SUM(A1:A2)" in cells
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    assert arrows(read(written).graph) == arrows(awkward_graph())
    assert arrows(read(workbook(Flow=[["From", "To"], ["=1+1", 7]])).graph) == {"=1+1 -> 7"}


@given(graphs(texts.map(one_line)))
def test_names_types_and_edges_survive_a_round_trip(graph):
    def kept(graph):
        return {(node.id, node.name, node.type) for node in graph.nodes}, [
            edge.model_dump(exclude={"locked", "metadata"}) for edge in graph.edges
        ]

    assert kept(read(write_graph(graph, "csv")).graph) == kept(graph)
