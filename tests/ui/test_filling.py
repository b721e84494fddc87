from cairn.graph.draft import Draft, DraftState
from cairn.graph.gestures import make_once
from cairn.graph.model import Graph, Node
from cairn.ui.editor.filling import Fill, shown_fields

NODE = Node(id="n_6140", label="Refund", metadata={"limit": 50})


def draft_of(node=NODE):
    return Draft(Graph(nodes=(node,)), DraftState())


def type_in(draft, field, *pauses):
    (node,) = draft.graph.nodes
    for text in pauses:
        before = shown_fields(node)[field]
        make_once(draft, Fill(element=node.id, field=field, value=text, before=before))
    return draft.graph.nodes[0]


def test_each_visit_to_a_field_is_one_step_of_undo():
    draft = draft_of()
    type_in(draft, "description", "Ch", "Check", "Check it")
    type_in(draft, "description", "Check it tw", "Check it twice")
    draft.undo()
    assert draft.graph.nodes[0].description == "Check it"
    draft.undo()
    assert draft.graph == draft.base


def test_a_name_that_is_cleared_stays_as_it_was():
    draft = draft_of()
    type_in(draft, "label", "Pay back")
    assert type_in(draft, "label", "Pay", " ", "P", "").name == "Pay back"
    assert len(draft.state.undo) == 1


def test_typing_an_id_back_as_the_name_is_no_edit():
    draft = draft_of(Node(id="refund"))
    type_in(draft, "label", "refunds", "refund")
    assert draft.state.edits == ()


def test_lines_and_choices_are_read_and_an_untouched_note_keeps_its_type():
    draft = draft_of()
    assert type_in(draft, "patterns", " a* \n\nb\n").patterns == ("a*", "b")
    assert type_in(draft, "metadata", "limit: 5", "limit: 50\nby: Ann").metadata == {
        "limit": 50,
        "by": "Ann",
    }
    assert type_in(draft, "actor", "user").actor == "user"
    assert type_in(draft, "actor", "").actor is None
