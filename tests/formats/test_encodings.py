import pytest

from cairn.errors import CairnError
from cairn.formats.documents import read_passages
from cairn.formats.files import File, read_text
from cairn.formats.graphs.catalog import read_graph
from cairn.formats.runs.catalog import read_runs
from cairn.formats.tasks import read_tasks

TEXT = "Refund Zoë\u2019s order at the café"


def task_of_run(file):
    return next(read_runs(file)).task


def last_node(file):
    return next(node.name for node in read_graph(file).graph.nodes if "Refund" in node.name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("content", "read"),
    [
        (f"case\tactivity\ttask\r\n1\tpay\t{TEXT}", task_of_run),
        (f'{{"task": "{TEXT}", "steps": []}}\r\n' * 2, task_of_run),
        (f"id,task\r\nt1,{TEXT}", lambda file: read_tasks(file)[0].text),
        (f"From,To\r\nStart,{TEXT}\r\n", last_node),
        (f'{{"nodes": [{{"id": "a", "label": "{TEXT}"}}]}}', last_node),
        (TEXT, lambda file: read_passages(file)[0].text),
    ],
)
def test_text_reads_the_same_as_windows_saves_it(content, read, encoding):
    assert read(File.of("upload", content.encode(encoding))) == TEXT


@pytest.mark.parametrize("text", ["id,task\n✓Refund ", "charset=windows-1252, Müller"])
def test_utf8_is_never_taken_for_another_encoding(text):
    assert read_text(File.of("upload", text)) == text


@pytest.mark.parametrize("content", ["Верните заказ".encode("cp1251"), "Zoë ".encode() + b"\xe9 x"])
def test_other_and_mixed_encodings_are_refused(content):
    with pytest.raises(CairnError, match="save it as UTF-8"):
        read_text(File.of("upload", content))
