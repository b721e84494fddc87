import pytest

from cairn.values import digest, digest_of_texts


@pytest.mark.parametrize(
    "text", ["", "task-1", 'a "b", \\c\n\0', "Größe 你好 \U0001f600 \ud800"], ids=range(4)
)
def test_stored_task_keys_stay_those_of_a_list(text):
    assert digest_of_texts("id", text) == digest(["id", text])
