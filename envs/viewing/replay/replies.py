"""A language model's replies, for the inspector."""

from hagglegym.envs.viewing.draw.story import Section, Thought
from hagglegym.envs.viewing.replay.file import Said

SAID = "said"  # the key of a seat's notes under which a language policy leaves its latest `Said`


def thought_of(said: Said) -> Thought:
    titles = [f"Reply {number}, which had no clear legal move" for number in range(1, len(said.replies) + 1)]
    if said.move is not None:
        titles[-1] = "Its reply"
    sections = [Section(title, (), reply or "(empty)") for title, reply in zip(titles, said.replies, strict=True)]
    if said.move is None:
        sections.append(Section("Default move", (), "It ran out of tries, so the move was made for it."))
    return Thought(tuple(sections), data={"replies": said.replies, "move": said.move})
