"""Reading the move in a reply."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hagglegym
from hagglegym import CutOff, catalogue
from hagglegym.envs.core.replies.reader import read_move

LEGAL = ["accept", "reject", *(f"offer{coins}" for coins in range(101))]
PROSE = "I could offer 50, but that gives away too much."
MARKS = [
    "MOVE: %s",
    "So MOVE: %s",
    "I'll go with MOVE: %s",
    "**Move:** %s.",
    "**MOVE**: `%s`",
    "> 3. **Final answer: %s**",
    "Here's my final move: “%s”",
    "MOVE:\n\n%s\n\nThat should do.",
    "MOVE: %s\r\nThat should do.",
    "MOVE:\n```text\n%s\n```",
    "### Final Answer\n%s",
    "The final answer is %s.",
    "MOVE\uff1a%s\u3002",
    "MOVE: <%s>",
    "MOVE: '%s'.",
    "MOVE: %s<|im_end|>",
    r"\boxed{%s}",
    r"MOVE: \boxed{%s}",
    r"\boxed{\text{MOVE: %s}}",
    r"\textbf{Move:} \texttt{%s}",
    r"This leads to the following answer: $\boxed{%s}$",
    r"The one that they can't beat is \(\boxed{%s}\), I believe.",
    r"Final Answer: The final answer is $\boxed{%s}$. I hope that it is right.",
    "**Final Answer:**\n\\[\n\\boxed{\\mathbf{%s}}\n\\]",
    "<answer>%s</answer>",
    "<answer>\nIt is close.\nMOVE: %s\n</answer>",
    "I should use <answer> tags. <answer>%s</answer>",
    "It is <|begin_of_box|>%s<|end_of_box|>.",
    '{"move": "%s"}',
    "{'action': '%s', 'confidence': 0.5}",
    'Answer:\n```json\n{\n  "move": "%s",\n  "why": "not MOVE: reject",\n  "else": {"move": "reject"}\n}\n```',
]
REASONING = [
    ("<think>", "</think>"),
    ("<THINKING>", "</thinking>"),
    ("<thought>", "</thought>"),
    ('<reasoning effort="low">', "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("<|channel>thought\n", "<channel|>"),
    ("<think>", "[BEGIN FINAL RESPONSE]"),
    ("<think><reflection>Hm.</reflection>", "</think>"),
]


def move(reply, legal=LEGAL):
    answer = read_move(reply, legal)
    assert (answer.move is None) != (answer.problem is None)
    return answer.move


@pytest.mark.parametrize("mark", MARKS)
def test_the_last_marked_answer_counts_and_no_earlier_one(mark):
    for earlier in "", f"{PROSE} " * (mark[0] != "#"), f"{PROSE}\n", "MOVE: offer 9\n\n", "\\boxed{9}\n":
        for answer in "40", "offer40", "Offer 40", "40 coins", "offer\u00a040":
            assert move(earlier + mark % answer) == "offer40", (earlier, answer)
        for answer in "140", "offer", "not accept", "40 or 50", "offer 40 if they agree", "accept, reject", "?":
            assert move(earlier + mark % answer) is None, (earlier, answer)


@pytest.mark.parametrize("opener, closer", REASONING)
def test_reasoning_is_skipped(opener, closer):
    thought = "Perhaps \\boxed{2}.\nMOVE: offer 1"
    for start in opener, "":
        assert move(f"{start}{thought}{closer}MOVE: offer 40") == "offer40"
        assert move(f"{start}{thought}{closer}accept") == "accept"
        assert move(f"{start}{thought}\n{closer}") is None
    unfinished = read_move(opener + thought, LEGAL)
    assert unfinished.move is None and "cut off" in unfinished.problem


@pytest.mark.parametrize(
    "reply",
    [
        "40",
        "I offer 40.",
        "I\u2019ll offer 40 coins!",
        "I choose to offer $40.00",
        "- **Offer: 40**",
        "```\noffer_40\n```",
        '{"move": 40}',
        r"\boxed{\text{offer } 40}",
        r"$\boxed{\text{offer}~40\,\text{coins}}$",
        r"MOVE: offer\_40",
        r"MOVE: offer \boxed{40}",
        "\ufeffMOVE:\u202foffer\u200b\u2009\uff14\uff10",
        "MOVE: \u0664\u0660",
        "Their last move: reject\nI'd rather not.\nMOVE: 40",
        r"Answer: 50. On reflection, \boxed{40}",
        "Answer: be fair. MOVE: 40",
        '{"move": 5\nMOVE: 40',
        "<answer>40</answer><reasoning>Or else MOVE: 50</reasoning>",
        "```thinking\nMOVE: 50\n```\n40",
        "Here is my thought process: MOVE: 50\nHere is my response: 40",
    ],
)
def test_ways_to_offer_40(reply):
    assert move(reply) == "offer40"


@pytest.mark.parametrize(
    "reply",
    [
        *("", "I refuse to accept so little.", '{"accept": false}', PROSE, "I would accept", "Accept?", "~~accept~~"),
        *("To be safe, offer 1", "Let me see.\naccept", "I accept. No, wait.", "If both accept, each gets 3."),
        *(f"MOVE: offer {number}" for number in ("-4", "\u22124", "4.5", "1,000", "1.000", "4 0", "30-40", "40%")),
        *(f"MOVE: {number}" for number in ("4²", "4½", "4e1", "4*10", "~40", "<40", "> 40", "- 40", ".4", "4...")),
        *("MOVE: 40 percent", "MOVE: keep 60", "MOVE: accept 40", "MOVE: offer 40 (keep 60)", "MOVE: accept\nMOVE:"),
        *(r"\boxed{4", r"MOVE: \boxed{4", "<answer>4", '{"move": 4', 'MOVE: accept\n{"move": "rej', r"\boxed{}"),
        *(r"\boxed{\frac{80}{2}}", r"\boxed{40}\%", r"\boxed{40} or \boxed{50}", r"MOVE: \boxed{40} and 50"),
        *(r"MOVE: not \boxed{40}", "MOVE: accept or MOVE: reject", "MOVE:\n- accept\n- reject", r"\boxed{50} - 10"),
        *("Their move: accept", "Opponent's MOVE: accept", "A poor move: offer 90", "I won't say MOVE: accept"),
        *("MOVE: accept\nCorrected move: reject", "REMOVE: accept", "MOVE: accept\n<think>Then again"),
        *('{"move": null}', '{"move": ["accept", "reject"]}', '{"rival": {"move": "accept"}}'),
        *('[{"move": "accept"}, {"move": "reject"}]', '{"move": "accept", "action": "reject"}'),
        "```thinking\nMOVE: 40",
        CutOff("MOVE: offer 1"),
        CutOff(None),
    ],
)
def test_what_is_not_clearly_one_move_is_none(reply):
    assert move(reply) is None


@pytest.mark.parametrize("game", ["auction", "dilemma", "farm", "market", "trading", "ultimatum"])
def test_every_move_of_a_game_is_read_as_itself_and_only_while_legal(game):
    names = catalogue.make_game(game, {}).actions
    for number, name in enumerate(names):
        spaced = name.replace("_", " ").replace("+", " + ").upper()
        assert move(f"I play {spaced}.", names) == name
        marked = f"{PROSE}\n{MARKS[number % len(MARKS)] % name}"
        assert move(marked, names) == name
        assert move(marked, names[:number] + names[number + 1 :]) is None


@pytest.mark.parametrize(
    "answer, legal, expected",
    [
        ("terms ore + wood for brick", ["terms_wood+ore_for_brick"], "terms_wood+ore_for_brick"),
        ("terms brick for wood", ["terms_wood_for_brick"], None),
        ("terms wood for brick + brick", ["terms_wood_for_brick"], None),
        ("ask rival 3 + rival 1", ["ask_rival1", "ask_rival1+rival3"], "ask_rival1+rival3"),
        ("ask rival1, rival3", ["ask_rival1", "ask_rival1+rival3"], None),
        ("End-turn", ["end_turn"], "end_turn"),
        ("12", ["road_12", "settlement_13"], None),
        ("1", ["steal_rival1"], None),
        ("job 0, undercut 2", ["job0_open"], None),
        ("job 0 undercut 2 coins", ["job0_undercut2"], "job0_undercut2"),
        ("2", ["job2_open", "job0_undercut2"], None),
        ("job #2", ["wait", "job2"], "job2"),
        ("2", ["wait", "job2"], "job2"),
        ("2 coins", ["wait", "job2"], None),
        ("**Bxc3**", ["bxc3", "Bxc3"], "Bxc3"),
        ("BXC3", ["bxc3", "Bxc3"], None),
        ("R'", ["R"], None),
        ("move 3", ["attack3"], None),
        ("-1", ["0", "1"], None),
        ("**\u22121**", ["-1", "1"], "-1"),
        ("move:left", ["left", "move:left"], "move:left"),
        ("*", ["*", "?"], "*"),
        ("**", ["*", "?"], None),
        ("CE\u0301DER", ["céder"], "céder"),
    ],
)
def test_names_of_other_shapes(answer, legal, expected):
    assert move(f"Well.\nMOVE: {answer}", legal) == expected


def test_a_move_may_be_named_like_a_mark():
    assert [move(reply, ["move", "answer"]) for reply in ("Move", "MOVE: Answer")] == ["move", "answer"]


PIECES = [*MARKS, *(part for pair in REASONING for part in pair), *"{}\"'\\\n ", "40", "accept", "\ud800"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map("".join))
def test_any_text_is_read_and_a_last_line_settles_it(text):
    assert move(text) in (None, *LEGAL)
    closed = f"{text}\n```\n<channel|>"
    assert move(f"{closed}\n**Move:** offer 7") == "offer7"


def test_a_model_that_repeats_itself_does_not_stall_the_reader():
    """In a process of its own, since a regular expression can't be interrupted. Quadratic work would take minutes."""
    program = r"""
from hagglegym.envs.core.replies.reader import read_move
marks = "<think ", "</think>", "```think\n", "\\boxed{", "<answer>", '{"move":', "my " * 30 + "move:"
for piece in *" \n*4a{\\", "a+", *marks:
    for start in "", "MOVE: ":
        assert read_move(start + piece * (100_000 // len(piece)), ["accept"]).move is None
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_a_text_policy_is_read_in_the_same_way():
    def bot(text, moves):
        return "<think>reject?</think> I accept." if "accept" in moves else rf"{PROSE} \boxed{{40}}"

    policies = {"bot": hagglegym.text_policy(bot), "twin": "proud:threshold=0"}
    ours, twin = hagglegym.evaluate_policies("ultimatum", [policies], against="random", deals=5).results
    assert ours.illegal_moves == 0 and ours.by_seat == twin.by_seat
    for answer in "I refuse to accept so little.", CutOff("accept"):
        with pytest.raises(hagglegym.UsageError, match="names no move"):
            hagglegym.evaluate_policies("ultimatum", hagglegym.text_policy(lambda *_, answer=answer: answer), deals=2)
