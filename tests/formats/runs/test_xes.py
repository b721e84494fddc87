import gzip

import pytest

from cairn.errors import CairnError
from tests.formats.runs.logs import items, tools

LOG = """<?xml version="1.0" encoding="ISO-8859-1"?>
<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="__INVALID__"/></global>
<trace><string key="concept:name" value="NA"/><boolean key="success" value="true"/>
<event><string key="concept:name" value="prüfen"/><string key="lifecycle:transition" value="start"/>
  <date key="time:timestamp" value="2025-03-14T10:00:00.000+01:00"/></event>
<event><string key="concept:name" value="prüfen"/>
  <string key="lifecycle:transition" value="COMPLETE"/>
  <int key="cost" value="5"><string key="concept:name" value="nested"/></int></event>
<event><string key="concept:name" value="pay"/></event></trace>
<trace><event><string key="Activity" value="pay"/></event></trace>
</log>""".encode("latin-1")


@pytest.mark.parametrize("content", [LOG, gzip.compress(LOG)], ids=["plain", "packed"])
def test_a_trace_is_a_run(content):
    run, skipped = items(content)
    assert (run.id, tools(run), run.score, run.time.hour) == ("NA", "prüfen pay", 1, 9)
    assert run.calls[0].arguments == {"cost": "5"}
    assert (skipped.where, "concept:name" in skipped.why) == ("log, trace 2", True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(LOG[:-20], "cut off"), (b'<!DOCTYPE log [<!ENTITY a "b">]><log>&a;</log>', "entities")],
    ids=range(2),
)
def test_a_damaged_log_is_refused(content, cause):
    with pytest.raises(CairnError, match=cause):
        items(content)
