"""How written procedures word their orders, conditions and jumps. What is unclear is not parsed."""

import re
from dataclasses import dataclass
from typing import Literal

from cairn.formats.graphs.verbs import VERBS

SENTENCE_BREAK = re.compile(
    r"(?<=[.?!;。？])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[DM]r\.)(?<!\bMrs\.)\s+(?=[A-Z])"
    r"|(?<=[;,])\s+(?=otherwise\b|else\b|if (?:not|no|so|yes)[, ])|(?<=;)\s+(?=if )"
)
CHOICES = re.compile(r"\b(?:which|one of|any of)\b.{0,200}:$", re.I)  # its list has no order
NAMED = re.compile(r"(.{3,60}?)(?: [-–—] |: )")
_LONGEST = 600  # characters of a sentence that are searched for its structure

_ANSWER = re.compile(
    r"(?:(?:if )?(?P<answer>yes|no)\s*(?:[:,→]|=?->|=>|[-–—]\s|then\b)|if (?P<short>so|not)[,:]"
    r"|if (?P<bare>yes|no|so|not) (?=(?:go|skip|proceed|continue|stop|repeat)\b)"
    r"|(?:otherwise|else|in all other cases)\b[,:]?)\s*(?:then\s+)?",
    re.I,
)
_IF = re.compile(r"(?:but |and |however, )?(?:if|in case|(?P<word>when|unless))\s+", re.I)
_THEN = re.compile(
    r"(?P<mark>:\s|:$|\s*(?:→|->|=>)\s*|\s[–—-]\s(?!\d))(?:then\s)?|,?\s+then,?\s|,\s"
    r"|(?<!\band)(?<!\bto)(?<!\bnot)"
    r"\s(?=(?:go|proceed|return|skip|continue) (?:back )?to (?:step|\d))",
    re.I,
)
_LAST_OF_LIST = re.compile(r"\bor [^,]+$")
_MODAL = r"(?:you (?:should|must|need to|have to)|please|always|then|first|next|now|finally),? "
_LEAD_IN = re.compile(rf"(?>(?:{_MODAL})*)", re.I)
_OCCASION = re.compile(r"(?:once|after|before|when|for) [^:]{1,200}?, (?:and )?", re.I)
_VERB_AND_OBJECT = re.compile(
    r"(?!(?:after|all|and|as|at|before|both|but|by|for|from|if|in|is|not|note|of|on|once|only|or|to"
    r"|unless|until|when|while|with|without)\b)\w+(?<!ing)(?<![^s]s)"
    r" (?:the|an?|their|your|them|it|whether) ",
    re.I,
)
_NUMBER = r"\d+(?:\.\d+)*[a-z]?\b"
_MOVE = re.compile(
    r"\b(?:(?:(?:go|proceed|continue|skip|jump|return|move|loop|back)(?: back| on| ahead| directly"
    r"| straight)? (?:to|with|at|from)|goto|(?:start (?:again|over)|restart) (?:from|at)"
    r"|(?P<repeat>repeat|redo|retry)(?: from)?)\s+"
    rf"(?:(?P<part>step|path|section)s?\s*#?|#|(?=[\d.]+(?:$|[,;)]| \(| if | unless )))"
    rf"(?P<number>{_NUMBER})(?:\s*(?:[-–—]|to|through|thru|and)\s*(?:step )?(?P<last>{_NUMBER}))?"
    r"|(?P<stop>stop|end|finish|exit|halt|abort|(?:you are |you['’]re )?done|go no further"
    r"|(?:the |this )?(?:process|procedure|workflow|flow|call|case) (?:ends|stops|is over)"
    r"|this ends the (?:process|procedure|workflow|flow|call)|(?:take )?no further action"
    r"(?: is)?(?: needed| required)?"
    r"|(?:do not|don['’]t) (?:continue|proceed|go)(?: any)?(?: further)?)"
    r"(?: here| there| now| processing"
    r"| (?:of )?(?:the |this )?(?:process|procedure|workflow|flow))?"
    r"(?=[.!;,)]*$| if | unless )"
    r"|(?P<next>continue|proceed|go on|carry on|move on|go)"
    r"(?: (?:to|with) the next step| as (?:normal|usual))?(?=[.!;,)]*$))",
    re.I,
)
_BARE_STEP = re.compile(rf"step #?({_NUMBER})\.?", re.I)
_JOINT = re.compile(rf"(?:[,;(→]|->| [-–—]| and| then)(?: and| then)* ?(?:{_MODAL})*$", re.I)
_QUALIFIED = re.compile(
    r"\b(?:not|never|only|before|until|unless|if|when|either|otherwise|may|can|without)\b|n['’]t\b"
    r"|^(?:after|once|while|for)\b|\b(?:start|beginning|front)$",
    re.I,
)
_ASIDE = re.compile(r"[\s,]*(?:\(.*\)|:.*|below|above|again|(?:to|for|and) .*)?[\s.!;,)]*", re.I)
_LOOP = re.compile(
    r",? ?(?:(?P<until>until)|while|as long as|(?=for (?:each|every|all)|as (?:needed|necessary)"
    r"|up to|at most|twice|\w+ times)) ?(?P<test>.+)",
    re.I,
)
_POINTER = re.compile(
    r"(?<!^)\b(?:steps?|path|section) #?\d|\b(?:next|previous|last|this|first) step\b"
    r"|\bstart (?:over|again)\b|\bno further\b|\bnothing (?:else|more|further)\b"
    r"|\b(?:ends|stops) t?here\b|\bskip (?:the|all)\b|\b(?:remaining|following) steps\b"
    r"|(?:^|[,;] |\band |\bthen )(?:stop|halt|abort|terminate|quit)\b",
    re.I,
)
_REFERENCE = re.compile(r"^(?:follow|run|use|see) (?:path|section) [\d.]+", re.I)  # joined later
_STATEMENT = re.compile(r"(?:[\w'’]+ ){1,5}(?:is|are) (?!\w+ed\b|to\b)", re.I)
_STRUCTURE = re.compile(
    r"\b(?:if|unless|until|otherwise|except|repeat|for each|for every|at the same time"
    r"|in parallel|meanwhile)\b|^when\b",
    re.I,
)
_ASKING = re.compile(
    r"\b(?:ask|check|confirm|determine|find out|know|see|test|verify)\b(?: [\w'’]+){0,2} if\b", re.I
)
_PROHIBITION = re.compile(
    r"(?:do not|don['’]t|never|you (?:should|must|may|are) (?:not|never)|you cannot)\b", re.I
)
_ALWAYS = re.compile(r"(?:you (?:should|must) )?always\b", re.I)
_STANDING = re.compile(
    r"\b(?:should|must|shall|never|always|cannot|can only|may only|may not|have to|do not|don['’]t"
    r"|not allowed|make sure|be sure|against (?:this|the|our) polic|at all times)",
    re.I,
)
_CLOSING = r"hang up|(?:end|close) the (?:call|case|chat|claim|conversation|ticket|request)"
_CLOSES_AT_LAST = re.compile(rf"(?:,| and| then|\.) (?:{_CLOSING})[.!]*$", re.I)
_PERHAPS_FINAL = re.compile(
    r"\b(?:cancel|void|terminate|discard|block|reject|deny|decline|refuse|instead|turn \w+ away"
    r"|cannot|can['’]t|not (?:be )?(?:eligible|possible|covered|allowed)|too late)\b",
    re.I,
)
_FINAL = re.compile(
    r"(?:(?:stop|halt)(?: here| immediately)?(?: and|[,:;!] \w+| [-–—] \w+)"
    rf"|reject|deny|decline|refuse|escalate|{_CLOSING}"
    r"|(?:transfer|hand)\b.{0,40}\bto\b.{0,30}\b(?:human|agent|support|team"
    r"|supervisor|manager|specialist))\b",
    re.I,
)


@dataclass(frozen=True)
class Conditional:
    kind: Literal["if", "when", "answer", "otherwise"]
    test: str
    rest: str  # what is then to be done


@dataclass(frozen=True)
class Move:
    """Where a sentence sends its reader, and what it asks for first."""

    kind: Literal["jump", "loop", "stop", "next"]
    action: str
    words: str  # of the move itself
    part: str = ""  # "step", "path" or "section"
    number: str = ""
    last: str = ""  # of the steps that are repeated
    again: str = ""  # when a loop goes round once more
    enough: str = ""  # and when it does not
    aside: str = ""


def is_order(text: str) -> bool:
    """Whether a sentence tells its reader to do something."""
    occasion = _OCCASION.match(text)
    is_worded = _begins_order(text) or bool(occasion and _begins_order(text[occasion.end() :]))
    return is_worded and " " in text and text[0].isupper() and not is_prohibition(text)


def is_prohibition(text: str) -> bool:
    return bool(_PROHIBITION.match(text))


def is_standing(text: str) -> bool:
    """Whether it is worded as what must always hold."""
    return bool(_STANDING.search(text))


def is_final(text: str) -> bool:
    """Whether little usually comes after it, as after a refusal or a hand-over."""
    return bool(_FINAL.match(text) or _CLOSES_AT_LAST.search(text))


def may_be_final(text: str) -> bool:
    """As with "cancel the order", which a refund may follow, but shipping may not."""
    return bool(_PERHAPS_FINAL.search(text))


def is_iffy(text: str) -> bool:
    return bool(_IF.match(text))


def points_elsewhere(text: str) -> bool:
    return bool(_POINTER.search(text))


def hides_structure(text: str) -> bool:
    """Whether a sentence that is kept whole may hold a branch, a loop or a jump."""
    text = _REFERENCE.sub("", text)
    return points_elsewhere(text) or bool(_STRUCTURE.search(_ASKING.sub("", text)))


def is_statement(text: str) -> bool:
    return bool(_STATEMENT.match(text)) and not is_order(text)


def absolutes(text: str) -> list[str]:
    """The sentences that say what is never or always to be done."""
    sentences = SENTENCE_BREAK.split(text)
    found = (each for each in sentences if is_prohibition(each) or _ALWAYS.match(each))
    return [sentence for sentence in found if not points_elsewhere(sentence)]


def as_order(text: str) -> str:
    """ "you should enable it" gives "Enable it"."""
    bare = re.sub(r"(?i)^you (?:should|must|need to|have to) (?!not\b)", "", text)
    return bare[:1].upper() + bare[1:]


def conditional(sentence: str) -> Conditional | None:
    """None too if it is unclear where the condition ends."""
    if found := _ANSWER.match(sentence):
        rest, said = sentence[found.end() :], found["answer"] or found["short"] or found["bare"]
        if said:
            return Conditional("answer", "No" if said[0] in "nN" else "Yes", rest)
        return _if_first(rest) or Conditional("otherwise", "otherwise", rest)
    return _if_first(sentence) or _if_last(sentence)


def move(sentence: str) -> Move | None:
    """None too if other words qualify it, as in "Do not go to step 4 until the photos are in"."""
    if bare := _BARE_STEP.fullmatch(sentence):  # as in "Yes → step 4"
        return Move("jump", "", sentence.rstrip("."), "step", bare[1], bare[1])
    found = _MOVE.search(sentence) if len(sentence) < _LONGEST else None
    if found is None or (action := _action_before(sentence[: found.start()])) is None:
        return None
    words, after = sentence[found.start() :].rstrip(".!;,"), sentence[found.end() :].rstrip(".!;,")
    if found["stop"] or found["next"]:
        is_clear = not after.strip(") ")
        return Move("stop" if found["stop"] else "next", action, words) if is_clear else None
    place = ((found["part"] or "").lower(), found["number"], found["last"] or found["number"])
    if loop := _LOOP.fullmatch(after):
        test = loop["test"]
        again, enough = (f"not yet: {test}", test) if loop["until"] else (test, "otherwise")
        return Move("loop", action, words, *place, again, enough)
    if not _ASIDE.fullmatch(after) or hides_structure(after):
        return None
    if found["repeat"]:
        return Move("loop", action, words, *place, aside=words if after else "")
    return None if found["last"] else Move("jump", action, words, *place, aside=words * bool(after))


def _begins_order(text: str) -> bool:
    lead_in = _LEAD_IN.match(text)
    order = text[lead_in.end() if lead_in else 0 :]
    verb, _, rest = order.lower().partition(" ")
    if rest.startswith(("or ", "and ")):  # "return or exchange" may be nouns, but an object tells
        return verb in VERBS and len(re.split("[,:]| then ", rest)[0].split()) > 2
    is_verb = verb.rstrip(".!;") in VERBS and not rest.startswith(("is ", "are ", "of ", "has "))
    return is_verb or bool(_VERB_AND_OBJECT.match(order)) or is_prohibition(text)


def _if_first(sentence: str) -> Conditional | None:
    if not (opening := _IF.match(sentence)):
        return None
    breaks = [
        each
        for each in _THEN.finditer(sentence, opening.end())
        if each.start() < _LONGEST and _is_balanced(sentence[: each.start()])
    ]
    if not (found := _end_of_condition(sentence, breaks)):
        return None
    test, word = (
        sentence[opening.end() : found.start()].strip(", "),
        (opening["word"] or "").lower(),
    )
    test = f"unless {test}" if word == "unless" else test
    rest = sentence[found.end() :].strip()
    return Conditional("when" if word == "when" else "if", test, rest) if test else None


def _end_of_condition(sentence: str, breaks: list[re.Match[str]]) -> re.Match[str] | None:
    """A comma may be one of a list's, so it is the one at which an order begins."""
    if not breaks:
        return None
    first, rest = breaks[0], sentence[breaks[0].end() :]
    if first["mark"] or "then" in first[0] or is_iffy(rest):
        return first
    orders = [
        each
        for each in breaks
        if each["mark"]
        or _begins_order(sentence[each.end() :])
        or _MOVE.match(sentence, each.end())
        or ("then" in each[0] and _LAST_OF_LIST.search(sentence, 0, each.start()))
    ]
    if not orders:
        return (
            first if len(breaks) == 1 and not re.match(r"(?:\w+ ){1,2}(?:or|and) ", rest) else None
        )
    between = sentence[orders[0].end() : orders[1].start()] if len(orders) > 1 else ""
    # In "If it is damage, return shipping or theft, call", the first order is none.
    return None if re.search(r"\bor\b", between) and "then" not in orders[1][0] else orders[0]


def _is_balanced(text: str) -> bool:
    return text.count("(") <= text.count(")") and text.count('"') % 2 == 0


def _if_last(sentence: str) -> Conditional | None:
    """Only "Go to step 4 if ..." and "Stop if ...". After an order, its reach is unclear."""
    found = re.fullmatch(r"(.{1,80}?),? (if|unless) ([^,;]+?)[.,;!]*", sentence, re.I)
    if found and (said := move(found[1])) and not said.action:
        test = found[3] if found[2].lower() == "if" else f"unless {found[3]}"
        return Conditional("if", test, found[1])
    return None


def _action_before(prefix: str) -> str | None:
    if _LEAD_IN.fullmatch(prefix):
        return ""
    joint = _JOINT.search(prefix)
    action = prefix[: joint.start()].strip() if joint else ""
    return action if action and not _QUALIFIED.search(_ASKING.sub("", action)) else None
