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
    assert (approve.description, approve.metadata) == ("Read it. Twice.", {"group": "Desk"})
    assert [warning.partition(":")[0] for warning in result.warnings] == [
        "Left out, flows with a loose end",
        "Left out, the frames of pools and lanes",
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
