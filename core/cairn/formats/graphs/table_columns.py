"""The columns of a graph's table, under the titles that people give them."""

from cairn.text import slug

_SPELLINGS = {
    "from": "source src from_step from_node source_node start head subject",
    "relation": "relationship relation_type edge link predicate",
    "to": "target dst destination to_step to_node target_node next next_step end tail object "
    "next_steps next_step_id next_id next_step_no next_step_number go_to goes_to",
    "condition": "conditions when if label connector_label",
    "guidance": "advice instructions notes note",
    "pitfalls": "pitfall warning warnings",
    "from_type": "source_type shape_type shape step_type",
    "to_type": "target_type",
    "from_id": "source_id",
    "to_id": "target_id",
    "locked": "lock",
    "description": "step_description process_step_description details",
    "group": "lane swimlane function section",
    "actor": "who role owner responsible done_by",
    "high_risk": "risky",
    "tools": "tool",
    "patterns": "argument_patterns",
    "phrases": "example_phrases",
}
WRITTEN = tuple(_SPELLINGS)
_ONLY_READ = {
    "step": "current_step",
    "number": "id no # nr step_no step_number step_id process_step_id",
    "name": "step_name title action activity task",
    "type": "kind",
    "yes": "if_yes next_if_yes on_yes",
    "if_no": "next_if_no on_no",
}
_COLUMNS = {
    spelling: column
    for column, spellings in (_SPELLINGS | _ONLY_READ).items()
    for spelling in (column, *spellings.split())
}


def find_columns(cells: list[str]) -> dict[str, int]:
    """A column called exactly From wins over one called Source, wherever it stands."""
    names = list(map(slug, cells))
    if "yes" in names and "no" in names[names.index("yes") :]:  # elsewhere "No" is a number
        names[names.index("no", names.index("yes"))] = "if_no"
    ranked = sorted(enumerate(names), key=lambda each: each[1] not in WRITTEN)
    return {_COLUMNS[name]: index for index, name in reversed(ranked) if name in _COLUMNS}


def lists_edges(columns: dict[str, int]) -> bool:
    return {"from", "to"} <= columns.keys()


def lists_steps(columns: dict[str, int]) -> bool:
    """A row for each step, which says what comes next."""
    is_named = "step" in columns or "name" in columns or {"number", "description"} <= columns.keys()
    return is_named and ("to" in columns or "yes" in columns) and "from" not in columns
