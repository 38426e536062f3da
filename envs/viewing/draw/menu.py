"""The ways in which a person can pick an action."""

from collections.abc import Sequence
from typing import NamedTuple

from hagglegym.envs.viewing.draw.scene import Group


class Button(NamedTuple):
    heading: str  # buttons with the same one share a row
    label: str
    action: int


class Field(NamedTuple):
    """A whole number from 0 to `most`."""

    heading: str
    label: str
    most: int
    start: int = 0


class Form(NamedTuple):
    """For actions that are too many for buttons."""

    submit: str
    fields: Sequence[Field]
    actions: dict[str, int]  # by the fields' numbers, joined with commas
    hint: str = ""  # for numbers that make no action


class Menu(NamedTuple):
    prompt: str  # any lines after the first are in small print
    buttons: Sequence[Button] = ()
    form: Form | None = None
    spots: Sequence[Group] = ()  # to click, on the first panel


def amount_form(submit: str, label: str, actions: Sequence[int], start: int) -> Form:
    """For actions that stand for the amounts from 0 up."""
    by_amount = {str(amount): action for amount, action in enumerate(actions)}
    hint = f"Choose a whole number from 0 to {len(actions) - 1}."
    return Form(submit, [Field("", label, len(actions) - 1, start)], by_amount, hint)
