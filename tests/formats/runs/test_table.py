import io
from datetime import UTC, datetime

import pytest
from openpyxl import Workbook

from cairn.errors import CairnError
from cairn.formats.runs.import_context import ImportContext, ImportOptions, QuestionError
from cairn.formats.runs.times import read_time
from tests.formats.runs.logs import items, only, runs, skips, tools

CLEAN = """case_id,activity,timestamp,outcome
NA,pay,2025-03-14 10:05,success
2,look,2025-03-14 09:00,failed
NA,look,2025-03-14 09:55,success
3,look,2025-03-15 09:00,
"""


def brief(content, **options):
    return [(run.id, tools(run), run.score) for run in runs(content, **options)]


def workbook(text):
    book, stream = Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Events")
    for row in (line.split(",") for line in text.splitlines()):
        sheet.append([datetime.fromisoformat(c) if c.startswith("2025") else c for c in row])
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n\r\n"),
        "Refunds, March\n\n" + CLEAN.replace(",", "\t"),
        CLEAN.replace("case_id,activity,timestamp,outcome", "Case ID, ACTIVITY NAME ,Time,Result"),
        CLEAN.replace("success", "TRUE").replace("failed", "0"),
        CLEAN.replace("2025-03-14", "14/03/2025").replace("2025-03-15", "15/03/2025"),
        CLEAN.replace("2025-03-14", "3/14/25").replace("2025-03-15", "3/15/25"),
        CLEAN.replace("timestamp", "date,time").replace("4 ", "4,").replace("5 ", "5,"),
        CLEAN + CLEAN.splitlines()[0],
        workbook(CLEAN),
        CLEAN.replace("success", "1E+00").replace("failed", "0E+00"),
        CLEAN.replace("outcome", "outcome,note").replace("failed", f"failed,{'x' * 200_000}"),
        CLEAN.replace("pay", "\x1b[32mpay\x1b[0m\0"),
    ],
    ids=range(13),
)
def test_however_it_is_saved_a_table_gives_the_same_runs(content):
    assert brief(content) == [("NA", "look pay", 1), ("2", "look", 0), ("3", "look", None)]
    assert runs(content)[0].time == datetime(2025, 3, 14, 9, 55, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-14T15:30:00+01:00",
        "2025/03/14 14:30:00.000",
        "14.03.2025 14:30",
        "14-Mar-25 2:30 PM",
        "March 14, 2025 at 2:30 p.m.",
        "Fri, 14 Mar 2025 09:30:00 -0500",
        "2025-03-14 14:30:00 UTC",
        "1741962600",
        "1741962600000",
        "45730,6041666667",
    ],
)
def test_times_in_their_common_spellings(text):
    assert abs(read_time(text) - datetime(2025, 3, 14, 14, 30, tzinfo=UTC)).total_seconds() < 0.01


def test_dates_that_decide_the_order_are_asked_about():
    log = "case,activity,date\n1,look,03/04/2025\n1,pay,04/03/2025\n"
    with pytest.raises(QuestionError, match=r"row 3: “04/03/2025”.*--dates"):
        items(log)
    assert tools(only(log, dates="day-first")) == "pay look"
    assert tools(only(log, dates="month-first")) == "look pay"


def test_unclear_dates_that_decide_nothing_are_not_guessed_either():
    context = ImportContext()
    run = only("case,activity,date\n1,pay,03/05/2025\n1,look,03/04/2025\n", context=context)
    assert (tools(run), run.time, len(context.notes)) == ("look pay", None, 1)


def test_unusual_columns_are_asked_about_and_can_be_picked():
    log, context = (
        "Export\nVorgang;Schritt;Ende\n1;look;gut\n2;pay;schlecht\n3;pay;offen\n",
        ImportContext(),
    )
    with pytest.raises(QuestionError, match="“Vorgang”, “Schritt” and “Ende”"):
        items(log, context=context)
    assert context.header == ["Vorgang", "Schritt", "Ende"]
    columns = {"case": "vorgang", "activity": "Schritt", "outcome": "Ende"}
    context = ImportContext(ImportOptions(columns=columns, success=["Gut"], failure=["schlecht"]))
    assert [run.score for run in runs(log, context=context)] == [1, 0, None]
    assert list(context.outcome_words) == ["offen"]
    with pytest.raises(CairnError, match="no column “Fall”"):
        items(log, columns=columns | {"case": "Fall"})


def test_a_start_and_its_completion_are_one_step():
    events = ["a,start", "b,START", "b,complete", "a,complete", "c,schedule", "c,start"]
    events += ["c,ate_abort", "d,complete", "e,start"]
    assert tools(only("case,activity,kind\n" + "".join(f"1,{e}\n" for e in events))) == "a b c! d e"


def test_a_steps_status_is_not_the_runs_outcome():
    log = "run,step,tool,status,cost\n1,2,pay,error,5\n1,1,look,ok,\n2,1,look,ok,\n"
    assert brief(log) == [("1", "look pay!", None), ("2", "look", None)]
    assert runs(log)[0].calls[1].arguments == {"cost": "5"}


def test_rows_that_cannot_be_used_are_reported():
    assert skips(CLEAN + ",pay,,\n4,,,\n5,pay,soon,\n") == [
        ("log, row 6", "it names no case"),
        ("log, row 7", "it has no activity or text"),
        ("log, case 5", "in row 8, “soon” is no time; write it as 2025-03-04 14:30"),
    ]


def test_a_transcript_gives_messages_and_asks_who_the_agent_is():
    log = 'Speaker,Text\nAnn,Hello\nBob,Refund 17\nAnn,"Done, Bob"\nBob,Thanks\n'
    with pytest.raises(QuestionError, match="“Ann” and “Bob”"):
        items(log)
    for run in (only(log, agents=["ann"]), only(log.replace("\nBob", "\nCustomer"))):
        assert run.task == "Refund 17"
        said = [(step.actor, step.text) for step in run.steps]
        assert said == [("agent", "Hello"), ("agent", "Done, Bob"), ("user", "Thanks")]


def test_a_row_of_totals_is_no_run():
    assert skips(CLEAN + "Total,,,2") == [("log, case Total", "it has no activity or text")]


def test_a_spreadsheets_count_of_days_gives_the_whole_second():
    assert read_time("45731.3819444444") == datetime(2025, 3, 15, 9, 10, tzinfo=UTC)


def chat(*speakers):
    return "chat,speaker,text\n" + "".join(f"1,{name},Order 17\n" for name in speakers)


@pytest.mark.parametrize(
    "agent",
    ["Customer Service", "Customer Support Agent", "Human Agent", "Agent (human)", "Sarah", "Bot2"],
)
@pytest.mark.parametrize("user", ["Customer", "Service user", "Customer (via bot)"])
def test_whoever_serves_the_customer_is_the_agent(user, agent):
    actors = [step.actor for step in only(chat(user, "Bot", agent, user)).steps]
    assert actors == ["agent", "agent", "user"]


def test_beside_a_bot_one_name_is_the_user_and_two_are_asked_about():
    assert [step.actor for step in only(chat("Ann", "Bot", "Ann")).steps] == ["agent", "user"]
    with pytest.raises(QuestionError, match="“Ann” and “Sarah”"):
        items(chat("Ann", "Bot", "Sarah"))
    run = only(chat("Ann", "Bot", "Sarah", "Ann"), agents=["sarah"])
    assert [step.actor for step in run.steps] == ["agent", "agent", "user"]


@pytest.mark.parametrize(
    ("header", "end", "score"),
    [("", "", None), (",,", "", None), (",outcome", ",yes", 1), (",outcome", ",", None)],
)
def test_a_comma_outside_quotes_stays_in_its_message(header, end, score):
    run = only(f"chat,speaker,text{header}\n1,user,Pay, say, 1,000{end}\n1,agent,Done{end}\n")
    assert (run.task, run.steps[0].text, run.score) == ("Pay, say, 1,000", "Done", score)


def test_a_comma_outside_quotes_elsewhere_is_refused():
    with pytest.raises(CairnError, match="row 3 has more cells"):
        items("case,activity,outcome\n1,look,yes,\n2,look, then pay,no\n")
