from cairn.ui.canvas.feed import Feed


def scene(**names):
    return {"nodes": [{"id": key, "name": name} for key, name in names.items()], "edges": []}


def test_only_a_browser_that_has_the_last_scene_gets_changes():
    feed = Feed()
    first = feed.next(scene(a="A", b="B", c="C"))
    feed.browser_has = first["revision"]
    second = feed.next(scene(a="A", b="Bee"))
    assert second["since"] == first["revision"] != second["revision"]
    assert second["nodes"] == {"put": [{"id": "b", "name": "Bee"}], "drop": ["c"]}
    for has in (None, first["revision"]):
        feed.browser_has = has
        assert feed.next(scene(a="A", b="Bee")) == scene(a="A", b="Bee") | {
            "revision": second["revision"]
        }
