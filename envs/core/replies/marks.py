"""The ways in which models mark a final answer: a label such as `MOVE:`, a LaTeX box, a tag, or a key in JSON.

Replies can be very long, so each step here looks only a bounded way ahead or behind, or never looks twice.
"""

import json
import re

from hagglegym.envs.core.replies.names import LONGEST_ANSWER, MARKUP

UNCLEAR = ""  # an answer that is unfinished, or not clearly the model's choice
CONTEXT = 100  # characters that are read before a mark

_WORD = r"(?:move|answer|action|decision|choice)"
_KEY = rf"(?:final[ _]?)?{_WORD}"
_QUOTED_KEY = rf"[\"']{_KEY}[\"'] ?:"
_HEADING = rf"^(?!\A.*\Z)[#* ]{{0,9}}{_KEY}[* ]{{0,4}}$"  # unless it is all of the reply, as a game's move may be
_MARKS = {
    "label": rf"(?<![a-z]){_WORD}[*_ }}]{{0,6}}[:=]|{_HEADING}",
    "phrase": rf"\b(?:final {_WORD} is\b:?|{_WORD} is:)",
    "box": r"\\(?:boxed|fbox) ?\{?",
    "tag": rf"<{_KEY}>|<\|begin_of_box\|>",
    "json": r"\{(?=\s{0,9}[\"'][^\"'\n]{0,80}[\"'] ?:)",
    "broken_json": _QUOTED_KEY,
}
_MARK = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _MARKS.items()), re.I | re.M)
_NEXT_TAG = re.compile(rf"(?P<closing></{_KEY}>|<\|end_of_box\|>)|{_MARKS['tag']}", re.I)
# A label in ordinary letter case must begin its clause, or follow "my".
_SENTENCE_END = re.compile(r"[.!?] ")
_CLAUSE_START = re.compile(r"[.,;:!?\n\u2014\u3002]|\b(?:so|thus|hence|therefore)\b", re.I)
_OWN = re.compile(r"(?:\bmy|^[\W\d]*+(?:the|your)?)(?:\W*+(?:final|best|chosen))*\W*+$", re.I)
# These three can only make a mark void: it is denied, supposed, another's, or one of several.
_DISOWNED = re.compile(
    r"\b(?:not|never|if|would|could|their|opponent|last|previous)\b|n't\b|(?<!here)(?<!let)'s\b", re.I
)
_RIVAL_BEFORE = re.compile(r"(?:(?:\bor|\} ?\$?,)\s?|\bnot| /)[ *`$\\(\[]{0,9}\Z", re.I)
_RIVAL_AFTER = re.compile(r"[ *`$\\)\]]{0,9}(?:%|or\b|[-+/=] ?\d)", re.I)


def last_marked_answer(text: str) -> str | None:
    """`None` if the text has no mark."""
    braces = _closing_braces(text)
    answer = None
    position = 0
    covered = 0  # a box or a tag before this place is only markup in the answer before it
    while mark := _MARK.search(text, position):
        kind = mark.lastgroup
        position = mark.end()
        before = text[max(0, mark.start() - CONTEXT) : mark.start()]
        if kind in ("label", "phrase"):
            answer, reach = _labelled(mark, before)
            covered = position + reach
        elif kind == "broken_json":
            answer = UNCLEAR
        elif kind == "json":
            position = braces.get(mark.start(), mark.start()) + 1
            source = text[mark.start() : position]
            if not re.search(_QUOTED_KEY, source, re.I):
                continue
            answer = UNCLEAR if _RIVAL_AFTER.match(text, position) else _json_answer(source)
        elif mark.start() < covered:
            continue
        else:
            answer, covered = _enclosed(mark, braces)
        if _RIVAL_BEFORE.search(before):
            answer = UNCLEAR
    return answer


def _labelled(mark: re.Match[str], before: str) -> tuple[str, int]:
    """The answer is the rest of the line, or else the next paragraph. Also, how far ahead a box is a part of it."""
    ahead = mark.string[mark.end() : mark.end() + LONGEST_ANSWER + 1]
    line, _, below = ahead.partition("\n")
    reach = len(_SENTENCE_END.split(line, maxsplit=1)[0])
    clause = MARKUP.sub(" ", _CLAUSE_START.split(before)[-1])
    if _DISOWNED.search(clause):
        return UNCLEAR, reach
    if not mark[0].startswith("MOVE") and not _OWN.search(clause):  # as in "a poor move: ..."
        return UNCLEAR, 0
    answer = line if line.strip(" *_`$\\[}") else below.lstrip().partition("\n\n")[0]
    return answer, reach if mark.lastgroup == "label" else 0


def _enclosed(mark: re.Match[str], braces: dict[int, int]) -> tuple[str, int]:
    """What a box or a tag holds, and where it ends."""
    text = mark.string
    start = mark.end()
    if mark.lastgroup == "box" and start - 1 in braces:
        stop = braces[start - 1]
        end = stop + 1
    elif mark.lastgroup == "tag" and (tag := _NEXT_TAG.search(text, start)) and tag["closing"]:
        stop, end = tag.span()
    else:
        return UNCLEAR, start
    if stop - start > LONGEST_ANSWER or _RIVAL_AFTER.match(text, end):
        return UNCLEAR, end
    return text[start:stop], end


def _json_answer(source: str) -> str:
    """Only the object's own keys count, and not those of objects in it."""
    try:
        fields = json.loads(source if '"' in source else source.replace("'", '"'), strict=False)
        values = [value for key, value in fields.items() if re.fullmatch(_KEY, key, re.I)]
        return " ".join(dict.fromkeys(value if isinstance(value, str) else json.dumps(value) for value in values))
    except (ValueError, RecursionError):
        return UNCLEAR


def _closing_braces(text: str) -> dict[int, int]:
    """By the place of each opening brace that has one."""
    pairs = {}
    unclosed = []
    for brace in re.finditer(r"[{}]", text):
        if brace[0] == "{":
            unclosed.append(brace.start())
        elif unclosed:
            pairs[unclosed.pop()] = brace.start()
    return pairs
