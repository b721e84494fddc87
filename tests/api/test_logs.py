from tests.builders import jsonl, shop_runs

TABLE = "Fall;Schritt;Datum;Kunde\n1;look;03/04/2025;Ann Lee\n1;pay;04/03/2025;Ann Lee\n"
COLUMNS = {"column": ["case=Fall", "activity=Schritt", "time=Datum"]}


def test_a_table_is_asked_about_previewed_and_imported(api):
    def post(path, **query):
        return api.post(path, content=TABLE, params=query)

    assert "has the columns “Fall”" in post("/imports").json()["error"]["message"]
    assert "day first or month first" in post("/imports", **COLUMNS).json()["error"]["message"]
    assert post("/imports", column="size=Fall").status_code == 400
    chosen = COLUMNS | {"dates": "day-first", "drop": "Kunde"}
    assert post("/imports/preview", **chosen).json()["steps"] == 2
    assert api.get("/runs").json() == []
    assert post("/imports", **chosen).json()["runs"] == 1
    (run,) = api.get("/runs").json()
    assert [(step["tool"], step["arguments"]) for step in run["steps"]] == [
        ("pay", {}),
        ("look", {}),
    ]


def test_recall_and_deletion(api):
    api.post("/imports", content=jsonl(shop_runs(30)))
    (found,) = api.post("/recall", json={"text": "where is the order", "most": 1}).json()
    assert (found["task"], found["succeeded"], found["split"]) == (
        "Please where is my order",
        True,
        "train",
    )
    assert [api.delete(f"/runs/{found['number']}").status_code for _ in range(2)] == [204, 404]
    again = api.post("/recall", json={"text": "where is the order", "most": 100}).json()
    assert found["number"] not in [each["number"] for each in again]
