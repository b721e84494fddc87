import io
import json

import pytest
from docx import Document
from typer.testing import CliRunner

from cairn.cli.main import app
from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.models.choice import Role
from cairn.workspace.graphs import diagrams, live
from cairn.workspace.team import models
from tests.formats.graphs.support import arrows, kinds, pdf, zipped
from tests.model_server import Fault, ModelServer

POLICY = """# Returns

## Introduction
We take things back.

## Step 1: Check the order
An order has:
- a number
- a date

**If it is unpaid:**
- Send a reminder

**If it is paid:**
- Proceed to Step 2

## Step 2: Refund
Use the card that paid.
"""
SIMPLE = {"Refunds -> Find the order", "Find the order -> Pay it back"}


def draft(content, model=None):
    return diagrams.draft(File.of("policy", content), model)


def step(name, passage, kind="action"):
    return {"name": name, "kind": kind, "passage": passage}


def link(source, target, passage, condition=""):
    return {"source": source, "target": target, "condition": condition, "passage": passage}


def test_headings_and_lists_give_steps_that_point_to_their_passages():
    result = draft(POLICY)
    assert arrows(result.graph) == {
        "Step 1: Check the order -it is unpaid-> Send a reminder",
        "Step 1: Check the order -it is paid-> Step 2: Refund",
        "Send a reminder -> Step 2: Refund",
    }
    check, remind, refund = result.graph.nodes
    assert (check.type, check.description) == ("STATE", "An order has:\na number\na date")
    assert (refund.type, refund.description) == ("ACTION", "Use the card that paid.")
    assert remind.metadata == {"source": "policy, line 12", "passage": "Send a reminder"}
    assert result.graph.edges[0].metadata["passage"] == "If it is unpaid:"
    assert result.warnings == (
        "Left out, as background rather than steps: “Introduction” (line 3).",
    )


def test_standing_sentences_become_policies_and_headings_groups():
    result = draft(
        "# Desk\n\n- Deny requests that are against this policy.\n\nYou should be brief.\n\n"
        "## Refunds\nNever refund a gift.\n- Find the order\n- Ask the customer to sign\n\n"
        "## General rules\n- Use their name\n"
    )
    assert [rule.sentence for rule in result.graph.rules] == [
        "Deny requests that are against this policy.",
        "You should be brief.",
        "Refunds: Never refund a gift.",
        "Use their name",
    ]
    assert [(node.name, node.group, node.actor) for node in result.graph.nodes] == [
        ("Refunds", "Refunds", None),
        ("Find the order", "Refunds", None),
        ("Ask the customer to sign", "Refunds", "user"),
    ]
    assert (result.title, result.completed.rules) == ("Desk", result.graph.rules)


def test_every_element_drafted_from_outside_procedures_cites_its_line(corpus):
    paths = list((corpus / "sop").iterdir())
    assert paths
    for path in paths:
        lines, graph = path.read_text().split("\n"), draft(path.read_bytes()).graph
        assert len(graph.nodes) > 5
        for element in graph.elements:
            line = lines[int(element.metadata["source"].rpartition(" ")[2]) - 1]
            assert element.metadata["passage"][:20] in " ".join(line.replace("*", "").split())


def test_word_styles_and_automatic_numbers_are_read():
    document, saved = Document(), io.BytesIO()
    document.add_heading("Manual", 0)
    document.add_heading("Refunds", 1)
    document.add_paragraph("Find the order", "List Number")
    document.add_paragraph("Pay it back", "List Number")
    document.add_paragraph("Cards take a week", "List Bullet")
    document.add_paragraph("If it fails, go to step 1", "List Bullet 2")
    document.add_table(1, 2).rows[0].cells[0].text = "Limit 500"
    document.save(saved)
    result = draft(saved.getvalue())
    graph = result.graph
    assert "no pictures, scanned pages or comments" in result.warnings[-1]
    assert arrows(graph) == SIMPLE | {
        "Pay it back -it fails-> Find the order",
        "Pay it back -otherwise-> End",
    }
    assert [node.description for node in graph.nodes] == ["Limit 500", "", "Cards take a week", ""]
    assert graph.nodes[1].metadata["source"] == "policy, paragraph 3"


def test_a_pdf_has_headings_where_the_type_is_larger():
    lines = [
        (24, "Shop"),
        (24, "manual"),
        (16, "Refunds"),
        (11, "1. Find the"),
        (11, "order"),
        (11, "2. Pay it back"),
    ]
    heights = (778, 750, 700, 670, 657, 644)
    content = "".join(
        f"BT /F {size} Tf 72 {y} Td ({text}) Tj ET\n"
        for (size, text), y in zip(lines, heights, strict=True)
    )
    graph = draft(pdf(content)).graph
    assert arrows(graph) == SIMPLE
    assert graph.nodes[1].metadata == {"source": "policy, page 1", "passage": "Find the order"}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "Be kind to people.", "no headings or lists"),
        (lambda: pdf(""), "has no text"),
        (lambda: pdf(" " * 11_000_000), "unpacks to more than the limit of 10 MB"),
        (lambda: b"%PDF-1.7 nothing more", "damaged"),
        (lambda: zipped({"word/document.xml": bytes(51_000_000)}), "limit of 50 MB"),
        (lambda: "word " * 250_000, "limit of 1,000,000 characters"),
    ],
)
def test_a_refusal_names_the_cause(make, cause):
    with pytest.raises(CairnError, match=cause):
        draft(make())


def test_a_model_may_cite_only_real_passages_and_link_only_its_own_steps():
    steps = [step("Unpaid?", 8, "decision"), step("Remind", 9), step("Bribe", 99), step("Sing", 3)]
    links = [
        link("unpaid", "Remind", 8, "yes"),
        link("Remind", "Bribe", 9),
        link("Sing", "Sing", 0),
    ]
    with ModelServer({"steps": steps, "links": links}) as server:
        result = draft(POLICY, server.model())
    assert "[9] - Send a reminder" in server.requests[0]["messages"][1]["content"]
    assert kinds(result.graph) == {"Unpaid?": "reasoning", "Remind": "action", "Sing": "action"}
    assert arrows(result.graph) == {"Unpaid? -yes-> Remind"}
    assert result.graph.edges[0].metadata["source"] == "policy, line 11"
    assert result.warnings == (
        "Left out, as they cite no passage: “Bribe” and “Sing” → “Sing”.",
        "Check these, which share no word with their passage: “Sing”.",
        "Left out, links to a step that is not there: “Remind” → “Bribe”.",
    )


def test_a_model_s_policies_are_the_document_s_own_sentences():
    text = "Check the order.\n\nBe brief.\n\nYou should deny requests that are against this policy."
    reply = {"steps": [step("Check the order", 1)], "links": [], "policies": [2, 99]}
    with ModelServer(reply) as server:
        rules = draft(text, server.model()).graph.rules
    assert [rule.sentence for rule in rules] == text.split("\n\n")[1:]
    assert rules[0].metadata["source"] == "policy, line 3"


def test_a_miscounted_citation_moves_to_the_neighbour_that_has_the_words():
    with ModelServer({"steps": [step("Send reminder", 8)], "links": []}) as server:
        (node,) = draft(POLICY, server.model()).graph.nodes
    assert node.metadata == {"source": "policy, line 12", "passage": "Send a reminder"}


def test_a_long_text_is_read_in_parts_and_a_bad_reply_loses_only_its_part():
    text = "\n\n".join(f"{verb} " * 1_000 for verb in ("Pack", "Wait", "Ship"))
    last = {"steps": [step("Ship", 3)], "links": [link("Pack", "Ship", 3)]}
    with ModelServer({"steps": [step("Pack", 1)], "links": []}, "Sorry", last) as server:
        result = draft(text, server.model())
    assert "may name: Pack" in server.requests[2]["messages"][1]["content"]
    assert arrows(result.graph) == {"Pack -> Ship"}
    assert result.warnings == ("Left out, as the model gave no usable reply: line 3.",)


@pytest.mark.parametrize(("answer", "cause"), [("Sorry", "not in the form"), (Fault(401), "key")])
def test_a_failing_model_is_named(answer, cause):
    with ModelServer(answer) as server, pytest.raises(CairnError, match=cause):
        draft(POLICY, server.model())


def test_commands_draft_import_and_export(user_context, tmp_path, monkeypatch):
    monkeypatch.setattr("cairn.cli.shared.process_context", lambda: user_context)

    def cairn(*arguments):
        result = CliRunner().invoke(app, ["graph", *map(str, arguments), "--json"])
        assert result.exit_code == 0, result.exception
        return json.loads(result.stdout)

    path = tmp_path / "policy.md"
    path.write_text(POLICY)
    with ModelServer({"steps": [step("Remind", 9)], "links": []}) as server:
        models.choose(user_context.create("shop"), Role.REFINER, server.choice())
        assert cairn("draft", "shop", path)["nodes"] == 1
        assert cairn("draft", "shop", path, "--no-model")["nodes"] == 3
    assert len(server.requests) == 1
    path.write_text("1. Pay\n2. Ship")
    plain, whole = cairn("import", "plain", path), cairn("import", "whole", path, "--complete")
    assert (plain["nodes"], plain["edges"]) == (whole["nodes"], whole["edges"]) == (2, 1)
    assert "only with --complete" in plain["warnings"][0]
    assert arrows(live.version(user_context.open("whole")).graph) == {"Start -> Pay", "Pay -> Ship"}
    assert "pay --> ship" in cairn("export", "plain", "--format", "mermaid")["text"]
