import pytest

from tests.formats.graphs.support import arrows, kinds, offered, read


def process(elements, *flows, outside=""):
    joined = "".join(
        '<b:sequenceFlow sourceRef="{}" targetRef="{}"/>'.format(*flow.split(">")) for flow in flows
    )
    return read(
        '<b:definitions xmlns:b="http://www.omg.org/spec/BPMN/20100524/MODEL">'
        f"<b:process>{elements}{joined}</b:process>{outside}</b:definitions>"
    )


def test_gateways_decide_and_events_start_and_end():
    result = process(
        """<b:laneSet><b:lane name="Desk"><b:flowNodeRef>t</b:flowNodeRef></b:lane></b:laneSet>
        <b:startEvent id="s" name="Claim&#10;arrives"/><b:exclusiveGateway id="g" default="f2"/>
        <b:userTask id="t" name="Approve"><b:documentation>Read it.</b:documentation></b:userTask>
        <b:endEvent id="e" name="Paid"/><b:dataStoreReference id="db" name="Ledger"/>
        <b:sequenceFlow id="f1" sourceRef="g" targetRef="t">
          <b:conditionExpression>${sum > 100}</b:conditionExpression></b:sequenceFlow>
        <b:sequenceFlow id="f2" sourceRef="g" targetRef="e"/>
        <b:textAnnotation id="n"><b:text>Twice.</b:text></b:textAnnotation>
        <b:association sourceRef="t" targetRef="n"/>""",
        "s>g",
        "t>e",
        "t>nowhere",
    )
    graph = result.graph
    assert arrows(graph) == {
        "Claim arrives -> Exclusive gateway",
        "Exclusive gateway -${sum > 100}-> Approve",
        "Exclusive gateway -otherwise-> Paid",
        "Approve -> Paid",
    }
    assert kinds(graph)["Exclusive gateway"] == "reasoning"
    assert (graph.start.name, offered(graph)) == ("Claim arrives", ["Approve", None])
    approve = graph.node_by_id["approve"]
    assert (approve.description, approve.group) == ("Read it. Twice.", "Desk")
    assert [warning.partition(":")[0] for warning in result.warnings] == [
        "Left out, flows with a loose end",
        "Left out, data stores",
    ]


def test_completing_leads_through_subprocesses_and_to_boundary_events():
    result = process(
        """<b:subProcess id="p" name="Pack"><b:startEvent id="s2"/><b:task id="w" name="Wrap"/>
          <b:endEvent id="e2"/><b:sequenceFlow sourceRef="s2" targetRef="w"/>
          <b:sequenceFlow sourceRef="w" targetRef="e2"/></b:subProcess>
        <b:startEvent id="s"/><b:task id="t" name="Ship"/><b:task id="c" name="Call"/>
        <b:boundaryEvent id="b" attachedToRef="t"><b:timerEventDefinition/></b:boundaryEvent>""",
        "s>p",
        "p>t",
        "b>c",
    )
    assert (len(result.graph.edges), offered(result.graph)) == (5, ["Pack"])
    steps = [offered(result.completed, at) for at in (None, "Wrap", "Ship")]
    assert steps == [["Wrap"], ["Ship"], ["Call"]]
    assert "Ship -Timer event-> Timer event" in arrows(result.completed)


def test_messages_and_link_events_are_implied_edges():
    link = '<b:linkEventDefinition name="A"/>'
    result = process(
        f"""<b:startEvent id="s"/><b:intermediateThrowEvent id="x">{link}</b:intermediateThrowEvent>
        <b:intermediateCatchEvent id="y">{link}</b:intermediateCatchEvent>
        <b:sendTask id="t" name="Order"/>""",
        "s>x",
        "y>t",
        outside='<b:process><b:task id="u" name="Bake"/></b:process>'
        '<b:collaboration><b:messageFlow sourceRef="t" targetRef="ns:u"/></b:collaboration>',
    )
    assert result.warnings == ("Left out, messages between pools: “Order” → “Bake”.",)
    assert [offered(result.completed, at) for at in (None, "Order")] == [["Order"], ["Bake"]]


def test_documentation_is_plain_text_unless_it_is_html():
    graph = process(
        """<b:task id="a"><b:documentation>If sum &lt; 9 and age &gt; 2</b:documentation>
          <b:documentation>&lt;p>Ask &lt;b>first&lt;/b>&lt;/p></b:documentation></b:task>
        <b:intermediateCatchEvent id="w"><b:timerEventDefinition>
          <b:timeDuration>P2D</b:timeDuration></b:timerEventDefinition></b:intermediateCatchEvent>"""
    ).graph
    assert [node.description for node in graph.nodes] == ["If sum < 9 and age > 2 Ask first", "P2D"]


def test_a_note_describes_every_step_that_it_is_attached_to():
    graph = process(
        """<b:task id="a"/><b:task id="c"/>
        <b:textAnnotation id="n"><b:text>By hand.</b:text></b:textAnnotation>
        <b:association sourceRef="a" targetRef="n"/><b:association sourceRef="n" targetRef="c"/>"""
    ).graph
    assert [node.description for node in graph.nodes] == ["By hand.", "By hand."]


def test_parallel_work_and_repeats_are_listed():
    result = process(
        """<b:task id="a" name="Split"/><b:inclusiveGateway id="g" name="Extras"/>
        <b:task id="c" name="Pack"><b:multiInstanceLoopCharacteristics/></b:task>
        <b:boundaryEvent id="e" name="Late" attachedToRef="c" cancelActivity="false"/>
        <b:parallelGateway id="j" name="Join"/>""",
        *["a>g", "a>c", "g>c", "g>j", "c>j", "e>j"],
    )
    assert result.warnings == (
        "Parallel branches are offered as choices at: “Split”, “Extras” and “Late”.",
        "Left out, the repeating of: “Pack”.",
    )


def test_a_link_stays_in_its_process_and_is_no_way_into_or_out_of_it():
    link = '<b:linkEventDefinition name="A"/>'
    result = process(
        f"""<b:startEvent id="s"/><b:subProcess id="p"><b:task id="a" name="Fold"/>
          <b:intermediateThrowEvent id="x">{link}</b:intermediateThrowEvent>
          <b:intermediateCatchEvent id="y">{link}</b:intermediateCatchEvent>
          <b:task id="c" name="Tape"/></b:subProcess><b:task id="t" name="Ship"/>
        <b:intermediateCatchEvent id="z">{link}</b:intermediateCatchEvent>""",
        *["s>p", "a>x", "y>c", "p>t"],
    )
    steps = [offered(result.completed, at) for at in (None, "Fold", "Tape")]
    assert steps == [["Fold"], ["Tape"], ["Ship"]]


@pytest.mark.parametrize(
    ("thrown", "handler"),
    [
        ('errorEventDefinition errorRef="late"', "Late"),
        ('errorEventDefinition errorRef="lost"', "Any"),
        ("cancelEventDefinition", "Cancelled"),
    ],
)
def test_a_failed_subprocess_goes_on_at_the_event_that_catches_it(thrown, handler):
    caught = {
        "Late": 'errorEventDefinition errorRef="late"',
        "Any": "errorEventDefinition",
        "Cancelled": "cancelEventDefinition",
    }
    result = process(
        f"""<b:transaction id="p"><b:endEvent id="e" name="Failed"><b:{thrown}/></b:endEvent>
        </b:transaction><b:task id="t"/>"""
        + "".join(
            f'<b:boundaryEvent id="{name}" name="{name}" attachedToRef="p"><b:{kind}/>'
            "</b:boundaryEvent>"
            for name, kind in caught.items()
        ),
        "p>t",
    )
    onward = {arrow for arrow in arrows(result.completed) if arrow.startswith("Failed")}
    assert onward == {f"Failed -> {handler}"}


def test_a_step_that_undoes_another_is_reached_only_through_its_event():
    result = process(
        """<b:startEvent id="s"/><b:subProcess id="p" name="Trip"><b:task id="a" name="Book"/>
          <b:boundaryEvent id="e" name="Undo" attachedToRef="a"><b:compensateEventDefinition/>
          </b:boundaryEvent><b:task id="u" name="Unbook" isForCompensation="true"/>
          <b:association sourceRef="e" targetRef="u"/></b:subProcess><b:task id="t" name="Pay"/>""",
        "s>p",
        "p>t",
    )
    assert arrows(result.completed) == {
        "Start -> Trip",
        "Trip -> Book",
        "Book -> Pay",
        "Book -Undo-> Undo",
        "Undo -> Unbook",
    }
