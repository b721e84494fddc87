"""Errors that pitfalls quote. An older or imported graph may quote a customer in them."""

import re

from cairn.graph.model import Graph
from cairn.runs.customers import Customers

_QUOTED_ERROR = re.compile(r"This call has failed with “(.*?)”\.")


def error_pitfall(template: str) -> str:
    return f"This call has failed with “{template}”."


def with_templates(pitfalls: str, customers: Customers) -> str:
    return _QUOTED_ERROR.sub(lambda found: error_pitfall(customers.template(found[1])), pitfalls)


def general_quotations(graph: Graph, customers: Customers) -> tuple[str, ...]:
    quoted = {text for edge in graph.edges for text in _QUOTED_ERROR.findall(edge.pitfalls)}
    return tuple(sorted(text for text in quoted if customers.template(text) == text))


def masked(graph: Graph, general: tuple[str, ...]) -> Graph:
    """Any other quotation keeps only its plain words."""
    nobody = Customers(())

    def checked(found: re.Match[str]) -> str:
        return found[0] if found[1] in general else with_templates(found[0], nobody)

    edges = tuple(
        edge.model_copy(update={"pitfalls": _QUOTED_ERROR.sub(checked, edge.pitfalls)})
        for edge in graph.edges
    )
    return graph if edges == graph.edges else Graph.model_validate({**dict(graph), "edges": edges})
