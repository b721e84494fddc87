"""How written procedures word their orders, conditions and jumps."""

import re

from cairn.formats.graphs.embedded_json import UNDRAWN_TEXTS

SENTENCE_BREAK = re.compile(r"(?<=[.?!;。？])\s+(?=[A-Z])|(?<=[;,])\s+(?=otherwise|else\b)")
CONDITION = re.compile(
    r"(?:(?:if|when|in case)\s+(?P<test>.{1,300}?)(?::\s|:$|,?\s+then\s|,\s|\s*(?:→|->)"
    r"|\s(?=(?:go|proceed|return|skip|continue) (?:back )?to\b))"
    r"|(?P<otherwise>otherwise|else)\b[,:]?|(?P<answer>yes|no)\s*(?:[:,→]|->|[-–]\s))"
    r"\s*(?:then\s+)?(?P<rest>.*)",
    re.I,
)
JUMP = re.compile(
    r"(?:(?:,|\band\b|\bthen\b)\s*){0,3}\b(?:(?:go|proceed|continue|skip|jump|return|move|loop)"
    r"(?: back| on| ahead| directly)? (?:to|with|at)|goto|repeat(?: from)?)\s+"
    r"(?:(?:step|path|section)\s*#?|#|(?=[\d.]+(?:$|[,;)]| \()))(?P<number>\d+(?:\.\d+)*)",
    re.I,
)
CHOICES = re.compile(r"\b(?:which|one of|any of)\b.{0,200}:$", re.I)  # its list has no order
STOP = re.compile(r"(?:stop|end|finish|done)(?: here)?[.!]?", re.I)
FACT = re.compile(rf"(About|Tools|{'|'.join(map(str.capitalize, UNDRAWN_TEXTS))}):\s*(.*)")
KIND = re.compile(r"(.+) \((decision|state)\)")
NAMED = re.compile(r"(.{3,60}?)(?: [-–—] |: )")
_VERB_AND_OBJECT = re.compile(
    r"(?!(?:after|all|and|as|at|before|both|but|by|for|from|in|is|not|note|of|on|once|only|to"
    r"|unless|until|while|with|without)\b)\w+(?<!ing)(?<![^s]s)"
    r" (?:the|an?|their|your|them|whether) ",
    re.I,
)
_COMMON_VERBS = (
    "add answer apply approve ask assign authenticate book calculate call cancel change check "
    "choose click close collect compare complete confirm connect contact continue create decide "
    "delete deny determine disable do download enable ensure enter escalate explain fill find "
    "finish follow gather get give go grant greet guide help identify inform inspect install "
    "instruct issue keep log look make mark modify move notify obtain offer open perform place "
    "prepare press proceed provide read reboot record refund reject remind remove repeat replace "
    "reply request rerun reset restart retry return review run save scan schedule search select "
    "send set share sign start stop submit switch take tell test thank transfer try turn update "
    "upload use validate verify wait write"
)
_VERBS = frozenset(_COMMON_VERBS.split())
_LEAD_IN = re.compile(r"^(?:always|then|first|next|finally|please),? ", re.I)


def is_order(text: str) -> bool:
    """Whether a sentence tells its reader to do something."""
    order = _LEAD_IN.sub("", text)
    has_verb = order.partition(" ")[0].lower() in _VERBS or _VERB_AND_OBJECT.match(order)
    return bool(has_verb) and " " in text and text[0].isupper()
