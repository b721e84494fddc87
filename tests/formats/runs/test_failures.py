import pytest

from cairn.formats.runs.failures import is_failure

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 41'
FAILURES = [
    *("Error", "Error: no card", " error - no card", "ERROR: 41 is unknown", "[ERROR] no card"),
    *("Error executing tool pay: no card", "Error 404", "Error code: 429 - slow down"),
    *("Error while paying", "Error user not found", "**Error:** no card", "Error(41)"),
    *("MCP error -32602: bad", "ValueError: 41", "httpx.ReadError('x')", "Exception: no card"),
    "An error occurred while running the tool. Please try again. Error: no card",
    *(TRACEBACK, f"Starting\n{TRACEBACK}\n", "Failed to connect", "Tool execution failed: x"),
    *("<tool_use_error>No file</tool_use_error>", "<returncode>2</returncode>", "Exit code 1\nx"),
    "Chunk ID: a\nWall time: 0.1 seconds\nProcess exited with code 127\nOutput:",
    *('{"error": "no card"}', '{"id": 1, "error": {"code": 4}}', '{"error": "cut sho'),
    *('{"content": [], "isError": true}', '{"status": "error"}', "{'status': 'ERROR'}"),
    *('{"success": false}', '{"ok": false}', '{"output": "", "metadata": {"exit_code": 1}}'),
    '{"status": "failed", "message": "No such parcel"}',
    *('{"result": "Error: no card"}', '[{"type": "text", "text": "Error: no card"}]'),
    '[{"stdout": "", "outcome": {"type": "exit", "exit_code": 2}}]',
    *('{"errors": [{"message": "x"}], "data": null}', '{"errorMessage": "x", "errorType": "E"}'),
    *("Error: 0 results found", "Unknown tool: pay", "meta=None content=[] isError=True"),
]
OTHERS = [
    *("error.log\nmain.py", "Exception.java", "Error (%): 0.2", "Error: 2%", '{"errors": 3}'),
    *('{"errors": []}', '{"errors": ["x"], "data": {"id": 1}}', "Failed to deliver: 0"),
    *("", "shipped", "Error rate is 0.2%", "Error budget: 80% left", "Error count: 0"),
    *("Errors: 0", "Error-free", "Error handling is in chapter 2", "Error logs for May: none"),
    *("error_rate=0.2", "Error: none", "Error: 0.2%", "Error 404 means not found", "No error"),
    *("ValueError is raised for bad input", f"The log has\n{TRACEBACK}\nand then recovers"),
    *(f"<returncode>0</returncode>\n{TRACEBACK}", "Exit code: 0\nError: x", "Failed payments: 2"),
    *('{"error": null}', '{"error": ""}', '{"error": []}', '{"error": 0}', '{"error": 0.02}'),
    *('{"isError": false}', '{"payment": 7, "status": "failed"}', '{"job": {"status": "error"}}'),
    *('[{"id": 1, "status": "error"}]', '{"exit_code": 0, "error": "warning: old"}', "{not json"),
]


@pytest.mark.parametrize("result", FAILURES)
def test_a_result_that_reports_a_failure(result):
    assert is_failure(result)


@pytest.mark.parametrize("result", OTHERS)
def test_a_result_that_is_only_about_errors(result):
    assert not is_failure(result)
