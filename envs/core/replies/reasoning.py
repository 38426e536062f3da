"""The ways in which models set their reasoning apart from their reply."""

import re

_NAME = r"think(?:ing)?|thoughts?|reason(?:ing)?|analysis|reflection|scratch_?pad|(?:inner_)?monologue|details"
_ATTRIBUTES = r"(?: [^<>\n]{0,200})?"
_BAR = r"[|\uff5c]"
_OPENERS = (
    rf"[<◁]\|?(?:\w{{1,20}}:|begin_of_|start_)?({_NAME}){_ATTRIBUTES}\|?[>▷]",
    r"\[(think)\]",
    r"<\|channel\|?> ?(analysis|commentary|thought)",
    r"\A(?-i:(analysis)(?=[A-Z]))",  # the same channel, decoded without its special tokens
)
_CLOSERS = (
    rf"[<◁\[]{_BAR}?(?:/(?:\w{{1,20}}:)?|end[_▁](?:of[_▁])?)({_NAME}) ?{_BAR}?[>▷\]]",
    # These end reasoning of any name.
    r"<\|channel\|> ?final(?: ?<\|constrain\|>\w{0,20})?|<channel\|>|assistantfinal",
    r"\[begin final response\]|here(?: is|'s) my response:",
)
_BOUNDARY = re.compile(f"(?:{'|'.join(_OPENERS)})|(?:{'|'.join(_CLOSERS)})", re.I)
_FENCED = re.compile(rf"^```({_NAME})\s(.*?)(^```|\Z)", re.I | re.M | re.S)
_STEM = len("think")  # so that </think> closes <thinking>


def without_reasoning(reply: str) -> str | None:
    """`None` if some reasoning never ends."""
    reply = _FENCED.sub(lambda block: f"<think>{'</think>' if block[3] else ''}", reply)
    kept: list[str] = []
    start = 0
    inside = None  # the name of the reasoning that is open
    for boundary in _BOUNDARY.finditer(reply):
        group = boundary.lastindex
        name = boundary[group][:_STEM].lower() if group else None
        if group and group <= len(_OPENERS):
            if inside is None:
                kept.append(reply[start : boundary.start()])
                inside = name
        elif inside is None:
            kept.clear()  # the chat template opened it, so all so far was reasoning
            start = boundary.end()
        elif name in (inside, None):
            inside = None
            start = boundary.end()
    return None if inside else "\n".join([*kept, reply[start:]])
