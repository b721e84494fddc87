"""Tells the opening of a chat from its request."""

import re

# A message of these words alone asks for nothing in particular.
_ENGLISH = """hi hii hello hey heya hiya howdy yo greetings dear good morning afternoon evening day
    there again all everyone anyone anybody someone somebody team support customer service sir
    madam folks guys bot assistant agent human person representative live real start started get
    chat talk speak i m im d ve s you your me my we us it this that is am are was be do does doing
    going how what up have has had got need want would like can could may please pls thanks thank
    help helping assist assistance ask question questions query quick problem issue trouble having
    something some a an the with about for to of on and if so just here today hope hoping
    wondering well ok okay yes sorry excuse bother name order account available"""
_OTHER_LANGUAGES = """hallo guten tag morgen abend moin servus grüß gott ich habe eine ein frage
    brauche hilfe bitte bonjour bonsoir salut j ai une besoin aide hola buenos buenas días dias
    tardes noches necesito ayuda tengo una pregunta por favor olá oi bom boa dia tarde noite
    preciso de ajuda tudo bem ciao salve buongiorno buonasera ho bisogno di aiuto hoi goedemorgen
    goedemiddag hej hei dzień dobry cześć merhaba привет здравствуйте добрый день 你好 您好 在吗
    こんにちは 안녕하세요 مرحبا السلام عليكم"""
_SMALL_TALK = frozenset(f"{_ENGLISH} {_OTHER_LANGUAGES}".casefold().split())
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"\w+")
_NAME = re.compile(  # as in "Hi Acme" or "this is Ann Lee"
    r"\b(?i:hi|hello|hey|dear|this is|name is|i am|i['\u2019]m)( [A-Z][a-z]+){1,2}(?= *([,.!?]|$))"
)
_LONGEST_GREETING = 120  # characters
_LONGEST_WORD = 26  # bytes, since Chinese and Japanese write a whole request with no space


def is_greeting(message: str) -> bool:
    if len(message) > _LONGEST_GREETING or _DIGIT.search(message):
        return False
    return _SMALL_TALK.issuperset(_WORD.findall(_NAME.sub("", message).casefold()))


def is_one_word(message: str) -> bool:
    """It may be a greeting in a language that is not listed, or the label of a button."""
    word, *more = message.split(maxsplit=1) or [""]
    return not (more or _DIGIT.search(word)) and len(word.encode(errors="replace")) <= _LONGEST_WORD
