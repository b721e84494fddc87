import io

import pytest
from openpyxl import Workbook

from cairn.agents.agent import Task
from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.tasks import read_tasks

EXPECTED = [
    Task(id="1", text="Refund, please", split="validation", must_pass=True, data={"case": "a"}),
    Task(id="NA", text="Cancel"),
]


@pytest.mark.parametrize(
    "content",
    [
        'id,task,split,must_pass,case\n1,"Refund, please",validation,true,a\nNA,Cancel,,,\n',
        "\ufeffOur tasks\r\n\r\nTask ID;TASK;Split;Must pass;Case\r\n1;Refund, please;Dev;Yes;a\r\n"
        ";;;;\r\nNA;Cancel\r\n",
        "Tasks, May\nid\tprompt\tsplit\tmustPass\tcase\n1\tRefund, please\tval\t1\ta\nNA\tCancel\n",
        '{"id": 1, "task": "Refund, please", "split": "validation", "must_pass": true, '
        '"case": "a"}\n\n{"id": "NA", "text": "Cancel", "split": null}\n',
        '[\n{\n"id": 1, "task": "Refund, please", "split": "val", "must_pass": true,\n'
        '"case": "a"},\n{"id": "NA",\n"task":\n"Cancel"}\n]',
    ],
)
def test_tasks_read_the_same_however_they_were_saved(content):
    assert read_tasks(File.of("tasks", content)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "is empty"),
        ("task\n", "is empty"),
        ("id,what\n1,Refund\n", "no column “task”"),
        ("id,task\n1,Refund, please\n", "line 2: it has more cells"),
        ("id,task\n1,Refund\n1,Cancel\n", "line 3 differs"),
        ("id,task\n1,\n", "line 2 has no “task”"),
        ("task,split\nRefund,later\n", "line 2, split"),
        ('{"task": "a"}\n{oops}\n{"task": "b"}\n', "line 2: not valid JSON"),
    ],
)
def test_a_faulty_file_is_refused_whole(content, cause):
    with pytest.raises(CairnError, match=cause):
        read_tasks(File.of("tasks", content))


def test_tasks_in_a_workbook_are_found_behind_a_cover_sheet():
    book = Workbook()
    book.active.append(["Our tasks"])
    sheet = book.create_sheet()
    sheet.append(["ID", "Task", "Split", "Must pass", "Case"])
    sheet.append([1, "Refund, please", "validation", True, "a"])
    sheet.append(["NA", "Cancel"])
    book.save(stream := io.BytesIO())
    assert read_tasks(File.of("tasks.xlsx", stream.getvalue())) == EXPECTED


def test_an_empty_field_is_absent():
    line = '{"task": "Pay", "id": "", "split": "", "must_pass": ""}'
    (task,) = read_tasks(File.of("tasks.jsonl", line))
    assert (task.id, task.split, task.must_pass) == (None, None, False)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("task,prompt\n1,Refund order 17\n2,Cancel\n", [("1", "Refund order 17"), ("2", "Cancel")]),
        ('{"task": 1, "description": "Refund order 17"}', [("1", "Refund order 17")]),
        ("task,question\nrefund,Pay 17\nrefund,Pay 18\n", [(None, "Pay 17"), (None, "Pay 18")]),
        ("task,prompt\n1,Pay 17\n2 (old),Pay 18\n", [("1", "Pay 17"), ("2 (old)", "Pay 18")]),
        ("task,prompt\nRefund order 17,Be brief\n", [(None, "Refund order 17")]),
    ],
)
def test_a_task_column_that_only_numbers_the_tasks_is_not_their_text(content, expected):
    assert [(task.id, task.text) for task in read_tasks(File.of("tasks", content))] == expected
