"""Finding the move in a reply. Where there is doubt there is no move, since a misread one would go unnoticed."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from hagglegym.envs.core.text_policy import AROUND_A_NAME

_WORD = r"[^\W\d_]+"
# Cards joined by "+", a number with all that would change its meaning, a word, or a mark that no name runs across.
_TOKEN = re.compile(
    rf"{_WORD}\d*(?: ?\+ ?{_WORD}\d*)+|-?\d+(?:[.,/]\d+| ?(?:[-\u2013]|or|to) ?\d+| ?%)*|{_WORD}|[^ \t\w*`\"'$:=]"
)
_THINKING = re.compile(r"\A.*</think>|<think>.*\Z", re.S)
_MARKED = re.compile(r"(?:^|(?<=[.!?] ))[\W_]{0,8}(?:my |final )*(?:move|answer|action)[*_ ]*:[\s*_]*(.*)", re.M)
_CLAUSE_START = re.compile(r"[.,;:!?\n]|\b(?:so|but|therefore)\b")
_HEDGE = re.compile(r"\b(?:not|cannot|never|no|if|unless|whether|than|instead of|without|avoid)\b|n['\u2019]t\b")
_AS_A_NOUN = re.compile(r"\b(?:the|a|my|your|their) $")
_SUBJECT = re.compile(r"\b(?:i|my|we|they|he|she|you|both|each|other|opponent|rival|trader|player)(?![^\W\d_])")
_HEADING_OR_QUESTION = re.compile(r"[*_]*:|[^.!\n]*\?")
CONTEXT = 200  # characters around a name that are read for doubts
MOST_QUOTED = 4


class Answer(NamedTuple):
    move: str | None
    problem: str | None = None  # why there is none, as the model is told


class _Mention(NamedTuple):
    name: str
    doubtful: bool


class Reader:
    """Letter case is ignored, and `offer 40`, `Offer: 40` and `offer_40` all name `offer40`."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in names:
            self._names[tuple(token for token, _ in _tokens(name.lower()))].append(name)
        self._longest = max(map(len, self._names))
        self._numbered = {tokens[:-1] for tokens in self._names if len(tokens) > 1 and tokens[-1].isdigit()}

    def read(self, reply: str, legal: Collection[str]) -> Answer:
        """Lines such as `MOVE: accept` count if there are any, and otherwise all of the reply does."""
        if (last := reply.strip().removeprefix("MOVE:").strip()) in legal:
            return Answer(last)
        text = _THINKING.sub("", reply.lower())
        parts = _MARKED.findall(text) or [text]
        mentions = [mention for part in parts for mention in self._mentions(part, legal)]
        moves = list(dict.fromkeys(mention.name for mention in mentions if mention.name in legal))
        if len(moves) > 1:
            return Answer(None, f"It names more than one move: {', '.join(moves[:MOST_QUOTED])}.")
        if not moves:
            return Answer(None, f"{mentions[0].name} is not a legal move now." if mentions else "It names no move.")
        if any(mention.doubtful for mention in mentions if mention.name == moves[0]):
            return Answer(None, f"It mentions {moves[0]}, but does not clearly choose it.")
        return Answer(moves[0])

    def _mentions(self, text: str, legal: Collection[str]) -> Iterator[_Mention]:
        if (number := text.strip(AROUND_A_NAME)).isdigit():  # it stands for the legal move that has this number
            names = (name for stem in sorted(self._numbered) for name in self._names.get((*stem, number), ()))
            yield from (_Mention(name, False) for name in names if name in legal)
        found = list(_tokens(text))
        tokens, place = [token for token, _ in found], 0
        while place < len(tokens):
            sizes = range(min(self._longest, len(tokens) - place), 0, -1)
            size = next((size for size in sizes if tuple(tokens[place : place + size]) in self._names), 0)
            if size:
                doubtful = _is_doubtful(text, found[place][1].start(), found[place + size - 1][1].end())
                yield from (_Mention(name, doubtful) for name in self._names[tuple(tokens[place : place + size])])
            elif (tokens[place],) in self._numbered and re.match(r"-?\d", "".join(tokens[place + 1 : place + 2])):
                yield _Mention(f"{tokens[place]} {tokens[place + 1]}", False)  # such as an offer that is out of range
            place += size or 1


def _tokens(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    for match in _TOKEN.finditer(text):
        yield "+".join(sorted(part.strip() for part in match[0].split("+"))) or match[0], match


def _is_doubtful(text: str, start: int, end: int) -> bool:
    """Whether the name is denied, supposed, asked about, a heading, a noun, or said of somebody else."""
    clause = _CLAUSE_START.split(text[max(0, start - CONTEXT) : start])[-1]
    subjects = _SUBJECT.findall(clause)
    of_another = bool(subjects) and subjects[-1] not in ("i", "my")
    return of_another or bool(
        _HEDGE.search(clause) or _AS_A_NOUN.search(clause) or _HEADING_OR_QUESTION.match(text[end : end + CONTEXT])
    )
