"""Groups a learned graph's steps, and names its groups and decisions, so that it can be read."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, pairwise

import networkx as nx

from cairn.analysis.traffic import Traffic
from cairn.graph.model import Graph, Node
from cairn.text import listed, slug

_FEWEST_STEPS = 12  # fewer can be read at a glance
_MOST_SHARING = 30  # steps; a subject that more have ties none of them together
_MOST_NAMED = 3  # subjects in a group's name
_NO_SUBJECT = re.compile(
    r"..?|the|all|and|for|from|with|out|off|around|ids|details?|info|information|status|name"
)


def with_groups(graph: Graph, traffic: Traffic) -> Graph:
    """Steps belong together if runs take them in a row, or their names share a subject."""
    steps = [node for node in graph.nodes if node.is_step]
    if len(steps) < _FEWEST_STEPS:
        return graph
    found = nx.community.greedy_modularity_communities(_ties(steps, traffic), "weight")
    uses = Counter(subject for step in steps for subject in _subjects(step))
    group_of: dict[str, str] = {}
    for numbers in found:
        members = [steps[number] for number in sorted(numbers)]
        if len(members) > 1:
            name = _unused(_group_name(members, uses), group_of.values())
            group_of |= dict.fromkeys((member.id for member in members), name)
    return _regrouped(graph, group_of)


def with_groups_of(learned: Graph, current: Graph) -> Graph:
    """Steps stay in their groups, and a new one joins that of the steps that it was put with.

    What people drew is theirs to group, and so is what is learned around it.
    """
    known = current.node_by_id
    if not any(node.group for node in current.nodes if node.id in current.learned):
        is_drawn = any(node.is_step and node.id not in current.learned for node in current.nodes)
        return _regrouped(learned, {}) if is_drawn else learned
    homes: dict[str, Counter[str]] = defaultdict(Counter)
    for node in learned.nodes:
        if node.group and node.id in known:
            homes[node.group][known[node.id].group] += 1
    moved = {name: max(votes, key=votes.__getitem__) for name, votes in homes.items()}
    return _regrouped(
        learned,
        {
            n.id: known[n.id].group if n.id in known else moved.get(n.group, n.group)
            for n in learned.nodes
        },
    )


def question(choices: Sequence[Node], taken: Collection[str]) -> str:
    """What a decision between these steps asks, from what most of their names share."""
    subjects = Counter(word for node in choices for word in _subjects(node) if " " not in word)
    shared = [word for word, number in subjects.most_common(1) if 2 * number > len(choices)]
    return _unused(f"What next for the {shared[0]}?" if shared else "What next?", taken)


def _ties(steps: list[Node], traffic: Traffic) -> "nx.Graph[int]":
    """Between steps by their place in the list, so that equal gains are settled the same way."""
    place = {step.id: number for number, step in enumerate(steps)}
    weights: dict[frozenset[int], float] = defaultdict(float)
    entries: Counter[str] = Counter()
    for (_, target), number in traffic.steps.items():
        entries[target] += number
    for (source, target), number in traffic.steps.items():
        if source != target and source in place and target in place:
            share = number / (traffic.exits[source] * entries[target]) ** 0.5
            weights[frozenset((place[source], place[target]))] += share
    about = defaultdict(list)
    for number, step in enumerate(steps):
        for subject in _subjects(step):
            about[subject].append(number)
    for numbers in about.values():
        for pair in combinations(numbers, 2) if len(numbers) <= _MOST_SHARING else ():
            weights[frozenset(pair)] += 0.5 / (len(numbers) - 1)
    network = nx.empty_graph(len(steps))
    network.add_weighted_edges_from((*sorted(pair), weight) for pair, weight in weights.items())
    return network


def _subjects(node: Node) -> list[str]:
    """The words of its name after the verb, and pairs of them. A command's is its program."""
    words = slug(node.name).split("_")
    if (node.patterns and node.name.islower()) or len(words) == 1:
        return words[:1]
    words = [
        word if word.isalpha() and not _NO_SUBJECT.fullmatch(word) else "" for word in words[1:]
    ]
    pairs = (f"{first} {second}" for first, second in pairwise(words) if first and second)
    return list(dict.fromkeys(filter(None, (*pairs, *words))))


def _group_name(members: list[Node], uses: Counter[str]) -> str:
    """The subjects that cover most members and few other steps. Two words say more than one."""
    left = members
    named: list[str] = []
    while len(named) < _MOST_NAMED and (having := Counter(s for n in left for s in _subjects(n))):
        best = max(having, key=lambda s: having[s] ** 2 / uses[s] * (1 + s.count(" ") / 2))
        named.append(best)
        stems = tuple(word.removesuffix("s") for word in best.split())
        left = [node for node in left if not any(s.startswith(stems) for s in _subjects(node))]
    return listed(named).capitalize() or members[0].name


def _unused(wanted: str, taken: Iterable[str]) -> str:
    used = set(taken)
    names = (wanted if n == 1 else f"{wanted} ({n})" for n in range(1, len(used) + 2))
    return next(name for name in names if name not in used)


def _regrouped(graph: Graph, group_of: dict[str, str]) -> Graph:
    nodes = tuple(
        node.model_copy(update={"group": group_of.get(node.id, "")}) for node in graph.nodes
    )
    return Graph(nodes=nodes, edges=graph.edges, rules=graph.rules).with_learned(graph.learned)
