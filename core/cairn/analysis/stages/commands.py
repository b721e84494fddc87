"""Stages for an agent that does its work through one generic tool, such as a shell."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from cairn import text
from cairn.graph.model import Node
from cairn.runs.customers import Customers
from cairn.runs.model import Run, Step
from cairn.text import slug

_GENERIC_TOOL = re.compile(r"(^|_)(bash|shell|sh|terminal|cmd|command|exec|execute|sql|act)($|_)")
_COMMAND_ARGUMENTS = ("command", "cmd", "script", "sql", "action")
_PROGRAM = re.compile(r"[A-Za-z][\w-]{0,24}")
_LEAST_SHARE_OF_CALLS = 0.5
_DOMINANT = 0.3  # a program with this share of the commands is split by what it hands over to
_MOST_STAGES = 14
_PURPOSES = {
    "Find files": "find locate which whereis fd",
    "Look around": "ls tree pwd cd stat file readlink",
    "Read files": "cat head tail less more od xxd tac nl",
    "Search text": "grep egrep rg ag",
    "Reshape text": "awk sed sort uniq cut tr paste column jq split rev",
    "Count": "wc",
    "Print text": "echo printf seq",
    "Compare or checksum": "diff comm cmp md5sum sha1sum sha256sum cksum",
    "Create, copy or move files": "mkdir touch cp mv ln rsync cpio tee patch apply_patch",
    "Delete files": "rm rmdir -delete",
    "Change permissions": "chmod chown chgrp",
    "Pack or unpack": "tar zip unzip gzip gunzip bzip2 xz zcat",
    "Check disk use": "du df",
    "Check the system": "ps top who whoami env uname hostname date cal uptime free id",
    "Use the network": "curl wget dig ping ssh scp nslookup",
    "Run tests": "pytest tox jest unittest",
    "Run a script": "python python3 node bash sh ruby",
    "Install packages": "pip pip3 apt apt-get conda",
    "Query data": "select SELECT with WITH",
    "Inspect tables": "show SHOW describe DESCRIBE desc DESC pragma PRAGMA",
    "Change data": "insert INSERT update UPDATE delete DELETE",
}
_PURPOSE_OF = {
    program: name for name, programs in _PURPOSES.items() for program in programs.split()
}
_SIDE_WORK = {"Reshape text", "Print text", "Look around", "Read files", "Run a script"}
_WITH_VERBS = {"git", "npm", "yarn", "docker", "kubectl", "cargo", "make", "sudo"}


def command_stages(runs: Sequence[Run], fewest_runs: int) -> list[Node]:
    """Nodes bound by argument pattern, commonest first. None if the tools name the steps."""
    tools = Counter(step.tool for run in runs for step in run.calls if _command(step))
    if not tools:
        return []
    [(tool, number)] = tools.most_common(1)
    if number < _LEAST_SHARE_OF_CALLS * sum(len(run.calls) for run in runs):
        return []
    commands = [
        (at, _command(step).split())
        for at, run in enumerate(runs)
        for step in run.calls
        if step.tool == tool and step.ok and _command(step)
    ]
    heads = Counter(words[0] for _, words in commands)
    customers = Customers(runs)
    users: dict[str, set[int]] = defaultdict(set)
    patterns: dict[str, Counter[str]] = defaultdict(Counter)
    for at, words in commands:
        if _PROGRAM.fullmatch(words[0]):
            name, pattern = _stage(words, heads[words[0]] > _DOMINANT * len(commands))
            users[name].add(at)
            patterns[name][pattern] += 1
    for program, name in _PURPOSE_OF.items():
        if name in users and _PROGRAM.fullmatch(program):  # for commands that come later
            patterns[name][f"{program} *"] += 0
    names = [
        name
        for name in sorted(users, key=lambda name: -len(users[name]))
        if len(users[name]) >= fewest_runs
        and (name in _PURPOSES or _is_shared(name, [runs[at] for at in users[name]], customers))
    ]
    nodes = [
        Node(id=slug(name), label=name, tools=(str(tool),), patterns=_spelled_out(patterns[name]))
        for name in names[:_MOST_STAGES]
    ]
    other = Node(id="other_command", label="Other command", tools=(str(tool),))
    return [*nodes, other] if len(nodes) > 1 else []


def _is_shared(name: str, runs: list[Run], customers: Customers) -> bool:
    """A script or a target, as in `make lopez`, may be called after a customer."""
    rare = [word for word in text.words(name) if not customers.is_plain(word)]
    is_common = len({customers.of(run) for run in runs}) >= customers.fewest_sharing
    return not rare or (is_common and customers.names.isdisjoint(rare))


def _command(step: Step) -> str:
    arguments = step.arguments if isinstance(step.arguments, dict) else {"": step.arguments}
    named = [arguments[name] for name in _COMMAND_ARGUMENTS if name in arguments]
    if not named and _GENERIC_TOOL.search(slug(step.tool or "")):
        named = list(arguments.values())
    return named[0].strip() if named and isinstance(named[0], str) else ""


def _stage(words: list[str], is_dominant: bool) -> tuple[str, str]:
    """A command's stage and the pattern that binds it."""
    head, *rest = words
    if head in _WITH_VERBS and rest and _PROGRAM.fullmatch(rest[0]):
        name = _PURPOSE_OF.get(rest[0]) if head == "sudo" else None
        return name or f"{head.capitalize()} {rest[0]}", f"{head} {rest[0]} *"
    if is_dominant or head == "cd" or rest[:1] == ["-m"]:
        later = [word for word in rest if word in _PURPOSE_OF and not word.isupper()]
        main = [word for word in later if _PURPOSE_OF[word] not in _SIDE_WORK]
        if word := next((word for word in main or later * (head == "cd") if word != head), None):
            return _PURPOSE_OF[word], f"{head} * {word} *"
    return _PURPOSE_OF.get(head, head.capitalize()), f"{head} *"


def _spelled_out(patterns: Counter[str]) -> tuple[str, ...]:
    """Each also without arguments. `ls*` would take in `lsof` too."""
    return tuple(p for pattern, _ in patterns.most_common() for p in (pattern, pattern[:-2]))
