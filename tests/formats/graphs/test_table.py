import csv
import io
import re
from zipfile import ZipFile

import pytest
from hypothesis import given
from openpyxl import Workbook, load_workbook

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
    result = read("From,Relation,To,Cost\nPaid?,yes,Ship,Ann\n,then,Wait,\nAlone,,,\n")
    assert arrows(result.graph) == {"Paid? -yes-> Ship", "Paid? -> Wait"}
    assert kinds(result.graph) == {
        "Paid?": "reasoning",
        "Ship": "action",
        "Wait": "action",
        "Alone": "action",
    }
    assert result.warnings == (
        "Left out, the columns: “Cost”.",
        "Read as conditions, since they are not relations: “yes”.",
        "From is empty, so it is taken from the row above: row 3, from “Paid?”.",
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
            edge.model_dump(exclude={"metadata", "test"}) for edge in graph.edges
        ]

    assert kept(read(write_graph(graph, "csv")).graph) == kept(graph)


@pytest.mark.parametrize(
    "content",
    [
        "Step,Description,Next step,If\n1,Ask,2,\n2,Paid?,3,Yes\n,,4,No\n3,Ship,,\n4,Bill,-,",
        'Step;Description;Next step\n1;Ask;Step 2\n2;Paid?;"Yes: 3; No: 4"\n3;Ship;\n4;Bill;',
        'No.,Action,Next\n1.,Ask,paid?\n2.,Paid?,"3 (Yes), 4 (No)"\n3.,Ship,\n4.,Bill,',
        'Step,Description,Next\n1.0,Ask,2\n2.0,Paid?,"3 if Yes, 4 if No"\n3.0,Ship,\n4.0,Bill,',
        "Step,Next,Yes,No\nAsk,Paid?,,\nPaid?,,Ship,Bill\nShip,,,",
        "Process Step ID,Process Step Description,Next Step ID,Connector Label,Shape Type\n"
        'P1,Ask,P2,,Process\nP2,Paid?,"P3,P4","Yes,No",Decision\nP3,Ship,,,\nP4,Bill,,,',
    ],
    ids=range(6),
)
def test_a_row_for_each_step_gives_named_steps(content):
    result = read(content)
    assert arrows(result.graph) == {"Ask -> Paid?", "Paid? -Yes-> Ship", "Paid? -No-> Bill"}
    assert (len(result.graph.nodes), result.warnings) == (4, ())


def test_a_steps_row_describes_it_and_says_whose_it_is():
    graph = read(
        "Step,Description,Next step,Owner\nSign,In ink,File,Customer\nFile,By date,End,Desk"
    ).graph
    assert [(n.name, n.description, n.actor, n.group, n.is_end) for n in graph.nodes] == [
        ("Sign", "In ink", "user", "", False),
        ("File", "By date", None, "Desk", False),
        ("End", "", None, "", True),
    ]


def test_a_merged_cell_counts_in_each_of_its_rows():
    rows = [["From", "To"], ["Paid?", "Ship"], [None, "Bill"], ["Ship", "Log"], ["Bill", None]]
    book, saved = load_workbook(io.BytesIO(workbook(Flow=rows))), io.BytesIO()
    book["Flow"].merge_cells("A2:A3")
    book["Flow"].merge_cells("B4:B5")
    book.save(saved)
    result = read(saved.getvalue())
    assert arrows(result.graph) == {"Paid? -> Ship", "Paid? -> Bill", "Ship -> Log", "Bill -> Log"}
    assert result.warnings == ()


def test_lucidcharts_shapes_lines_lanes_and_pages_are_read():
    result = read(
        "Id,Name,Shape Library,Page ID,Contained By,Group,Line Source,Line Destination,"
        "Source Arrow,Destination Arrow,Status,Text Area 1,Text Area 2,Comments\n"
        "1,Document,,,,,,,,,Draft,Returns,,\n2,Page,,,,,,,,,,Main,,\n"
        "3,Swim Lane,Flowchart Shapes,2,,,,,,,,Desk,Customer,\n"
        "4,Decision,Flowchart Shapes,2,3:1,,,,,,,Paid,,\n"
        "5,Document,Flowchart Shapes,2,3:2,,,,,,,Sign the form,,\n"
        "6,Note,Flowchart Shapes,2,,,,,,,,In ink,,\n"
        "7,Line,,2,,,5,4,Arrow,None,,yes,,\n8,Line,,2,,,6,5,None,None,,,,\n"
        "9,Line,,2,,,4,,None,Arrow,,no,,\n"
    )
    assert (arrows(result.graph), result.title) == ({"Paid -yes-> Sign the form"}, "Returns")
    assert [(n.type, n.group, n.actor, n.description) for n in result.graph.nodes] == [
        ("REASONING", "Desk", None, ""),
        ("ACTION", "Customer", "user", "In ink"),
    ]
    assert "not attached at both ends: “Paid” → nothing" in result.warnings[0]


def test_a_step_table_may_leave_going_on_unsaid():
    result = read(
        "Step,Description,Next step\n1,Ask,\n2,Check,Next\n3,Covered?,Yes - 4 / No - 5\n"
        "4,Pay,\n5,Reject,\n"
    )
    drawn = {"Check -> Covered?", "Covered? -Yes-> Pay", "Covered? -No-> Reject"}
    assert arrows(result.graph) == drawn
    assert arrows(result.completed) == drawn | {"Start -> Ask", "Ask -> Check"}
