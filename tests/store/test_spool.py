from contextlib import closing

from cairn.store import spool


def test_sightings_are_counted_alike_in_memory_and_on_disk(monkeypatch):
    monkeypatch.setattr(spool, "_MARKS_IN_MEMORY", 2)
    marks = ["long" * 50, "a", "b", "c"]
    with closing(spool.Spool()) as kept:
        for _ in range(2):
            assert [kept.sighting(mark) for mark in marks * 3] == [1] * 4 + [2] * 4 + [3] * 4
            kept.forget_sightings()
