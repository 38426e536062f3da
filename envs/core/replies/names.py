"""Whether some words are the name of one move, and nothing else."""

import functools
import re
import unicodedata
from collections.abc import Collection

LONGEST_ANSWER = 500  # characters, with all markup

# What can stand in or around a name without changing its meaning.
_MARKUP = (
    r"<\|[\w▁]+\|>|</\w+>|<(?:(?:final_?)?answer|move|action|response|b|i|em|strong|code|p|br|eos|end_of_turn)>",
    r"<turn\|>|\[end final response\]",
    r"\\(?:boxed|fbox|mbox|operatorname|displaystyle|q?quad|(?:text|math)(?:bf|tt|it|rm|sf)?)(?![a-z])",
    r"\\[ ,;:!()\[\]{}_$]|(?<=[a-z}])~(?!~)",
    r"[*_`\"$(){}\[\]:=]|#(?=\d)|(?<=\w)-(?=[a-z])",
)
MARKUP = re.compile("|".join(_MARKUP), re.I)
_FENCE = re.compile(r"^```\w*$", re.M)
_BULLET = re.compile(r"\A[-#>•]+ (?=\D)")
_QUOTED = re.compile(r"\A(?:'(.*)'|<(.*)>)\Z", re.S)
_FULL_STOP = re.compile(r"(?:(?<!\.)[.\u3002]|!+)\Z")
_TOKEN = re.compile(r"[^\W\d]+|\d+|\S")
_SUM = re.compile(r"\b[^\W\d]+(?: \d+)?(?: \+ [^\W\d]+(?: \d+)?)+")
_ZERO_CENTS = re.compile(r"(?<=\d)\.00?(?!\d)")
_LEAD_INS = (
    re.compile(r"\Ai (?:will |' ll )?|\A(?:move(?! \d)|(?:my|the) (?:move|answer) is) "),
    re.compile(r"\A(?:choose to|choose|play(?! \d)) "),
)
_MONEY = re.compile(r"(?<=\d) (?:coin|dollar|credit|chip|token)s?\Z")
_PAYMENTS = {"offer", "bid", "bet", "pay", "give", "contribute", "invest"}
_PUNCTUATION = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2212": "-"}


def plain_text(text: str) -> str:
    """With ordinary spaces, line ends, letters and digits, and without code fences."""
    text = text.translate({ord(character): _plain_character(character) for character in set(text)})
    return _FENCE.sub("", "\n".join(" ".join(line.split()) for line in text.splitlines()))


def _plain_character(character: str) -> str:
    match unicodedata.category(character):
        case "Nd":
            return str(int(character))
        case "Cf":  # invisible
            return ""
        case "No":  # or else 4² would be 42
            return character
    return _PUNCTUATION.get(character) or unicodedata.normalize("NFKD", character)


def move_named(answer: str, legal: Collection[str]) -> str | None:
    """`Offer 40`, `**offer_40**`, `I offer 40 coins.` and `40` all name `offer40`."""
    answer = answer.strip()
    if answer in legal:
        return answer
    if len(answer) > LONGEST_ANSWER or answer.count("{") > answer.count("}"):
        return None
    words = _words(answer)
    found = _moves_spelt(words, legal)
    for lead_in in _LEAD_INS:
        words = lead_in.sub("", words)
        found = found or _moves_spelt(words, legal)
    if len(found) > 1:  # names that differ only in what is ignored
        found = [name for name in found if name in answer]
    return found[0] if len(found) == 1 else None


def _moves_spelt(words: str, legal: Collection[str]) -> list[str]:
    amount = _MONEY.sub("", words)
    spellings = [words, amount]
    if amount.isdecimal():  # enough where one kind of move takes a number
        numbered = (_name_in_words(name).split() for name in legal)
        verbs = {parts[0] for parts in numbered if len(parts) == 2 and parts[1].isdecimal()}
        if len(verbs) == 1 and (amount == words or verbs <= _PAYMENTS):
            spellings.append(f"{verbs.pop()} {amount}")
    for spelling in filter(None, spellings):
        if found := [name for name in legal if _name_in_words(name) == spelling]:
            return found
    return []


def _words(text: str) -> str:
    """In lower case and one space apart. Words that are joined by + are sorted, since they are a set of things."""
    text = _BULLET.sub("", MARKUP.sub(" ", text).strip())
    text = _QUOTED.sub(r"\1\2", _FULL_STOP.sub("", text).strip())
    text = _ZERO_CENTS.sub("", _FULL_STOP.sub("", text))
    words = " ".join(_TOKEN.findall(text.casefold()))
    return _SUM.sub(lambda things: " + ".join(sorted(things[0].split(" + "))), words)


@functools.cache
def _name_in_words(name: str) -> str:
    return _words(plain_text(name))
