"""A person's page plays the moves that they mean, and no others, by mouse, keyboard and touch."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from hagglegym.envs.games.trading import art
from hagglegym.envs.games.trading.pieces import RESOURCE_NAMES
from hagglegym.envs.games.trading.state import Phase
from hagglegym.envs.viewing.replay.file import Replay
from tests.viewing.test_browser import button, choose

SMALL_LAPTOP, TABLET = {"width": 1024, "height": 768}, {"width": 768, "height": 1024}
SHORTEST = {
    "market": {"ticks": 2, "job_rate": 1.5},
    "trading": {"turns": 1, "players": 2},
    "farm": {"seconds": 1},
    "dilemma": {"rounds": 1},
    "ultimatum": {},
    "auction": {},
    "toy": {},
}


def ready(page):
    expect(page.locator("#controls")).not_to_have_attribute("aria-busy", "true")
    expect(page.locator("#menu")).to_have_attribute("aria-disabled", "false")


def play_until(server, reached):
    """Build, play cards and roll, but make no offers."""
    match = server.session.match
    while not (match.steps and reached(match.steps[-1].after)):
        server.session.move(len(match.steps), min(match.legal(), key=match.game.actions.__getitem__))
    return match


@pytest.mark.parametrize("game", SHORTEST)
def test_a_newcomer_reads_the_rules_sees_every_choice_and_taps_through_to_a_ranking(open_tab, serve, game):
    server = serve(game, against="random", seed=1, **SHORTEST[game])
    match, page = server.session.match, open_tab(SMALL_LAPTOP, has_touch=True)
    page.goto(server.url)
    expect(page.locator("#rules p").nth(1)).to_be_visible()
    choices = page.locator("#menu button:not([type=reset]), [data-key^=spot][role=button]")
    while not match.over:
        page.keyboard.press("End")
        ready(page)
        for viewport in SMALL_LAPTOP, TABLET:
            page.set_viewport_size(viewport)
            lowest = choices.evaluate_all("all => Math.max(...all.map((one) => one.getBoundingClientRect().bottom))")
            assert lowest <= page.locator("footer").bounding_box()["y"]
            assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
        expect(page.locator("#ending")).to_be_hidden()
        with page.expect_response("**/move"):
            choices.first.tap()
        expect(page.locator("#controls")).to_have_attribute("aria-busy", "false")
    page.keyboard.press("End")
    expect(page.locator("#ending")).to_be_in_viewport()
    ranked = page.locator("#ranking b").all_text_contents()
    returns = [match.replay.returns[server.session._film.picture.names.index(name)] for name in ranked]
    assert len(ranked) == match.game.players and returns == sorted(returns, reverse=True)


def test_a_double_click_a_double_tap_and_a_held_key_each_play_one_move(open_tab, serve):
    server, page = serve("dilemma", against="always_share"), open_tab(has_touch=True)
    page.goto(server.url)
    ready(page)
    box = button(page, "Share").bounding_box()
    x, y = box["x"] + 9, box["y"] + 9

    def settled_on(number):
        expect(page.locator("#menu")).to_contain_text(f"Round {number + 1}:")
        ready(page)
        assert len(server.session.match.steps) == number

    page.mouse.click(x, y)
    settled_on(1)
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)  # however late the second half comes
    page.wait_for_timeout(100)
    settled_on(1)

    page.evaluate(
        """new MutationObserver((_, watcher) => {
          watcher.disconnect();
          document.querySelector("#menu button").click();
        }).observe(document.querySelector("#menu"), { childList: true })"""
    )  # a second tap that lands just as the next menu appears
    page.touchscreen.tap(x, y)
    settled_on(2)

    button(page, "Snatch").focus()
    page.keyboard.down("Enter")
    settled_on(3)
    expect(button(page, "Snatch")).to_be_focused()
    page.keyboard.down("Enter")
    page.wait_for_timeout(100)
    settled_on(3)
    page.keyboard.up("Enter"), page.keyboard.press("Enter")
    settled_on(4)
    assert [mine for mine, _ in server.session.match.replay.actions] == [0, 0, 1, 1]


def test_a_tab_that_fell_behind_plays_nothing_and_catches_up(open_tab, serve):
    server, page = serve("dilemma", against="always_share"), open_tab(expected="400")
    page.goto(server.url)
    ready(page)
    server.session.move(0, 0)
    button(page, "Snatch").click()
    expect(page.locator("#message")).to_contain_text("that move was not played")
    expect(page.locator("#menu")).to_contain_text("Round 2:")
    assert server.session.match.replay.actions == [[0, 0]]


def test_a_move_that_cannot_be_saved_is_not_played(open_tab, serve, tmp_path):
    server, page, path = serve("dilemma", against="always_share"), open_tab(expected="400"), tmp_path / "game.json"
    page.goto(server.url)
    path.unlink(), path.mkdir()
    button(page, "Snatch").click()
    expect(page.locator("#message")).to_contain_text("could not be saved")
    assert server.session.match.steps == []
    shutil.rmtree(path)
    choose(page, button(page, "Share"))
    expect(page.locator("#message")).to_be_empty()
    assert Replay.read(path).actions == [[0, 0]]


def test_an_offer_can_be_taken_back_until_its_reason_is_given(page, serve):
    server = serve("trading", against="builder", seed=1)
    match = play_until(server, lambda state: state["phase"] == Phase.MAIN and state["seats"][0]["hand_size"])
    hand, before = match.steps[-1].after["seats"][0]["hand"], len(match.steps)
    give, get = RESOURCE_NAMES[hand.argmax()], RESOURCE_NAMES[hand.argmin()]
    page.goto(server.url)
    expect(page.locator("#menu")).to_contain_text("3 offers left")

    def compose():
        for name in f"You give {give}", f"You get {get}":
            page.get_by_label(name).select_option("1")
        button(page, "Offer").click()

    compose()
    button(page, "Everyone").click()
    expect(page.locator("#menu")).to_contain_text(f"You give 1 {give}. You get 1 {get}. Everyone.")
    button(page, "Cancel").click()
    expect(page.get_by_label(f"You give {give}")).to_have_value("0")
    compose()
    button(page, "Back").click()
    expect(page.get_by_label(f"You give {give}")).to_have_value("1")
    for name in "Offer", "Everyone", "Back", "builder (2)":
        button(page, name).click()
    assert len(match.steps) == before
    choose(page, button(page, "No reason"))
    played = [match.game.actions[step.moves[0]] for step in match.steps[before : before + 3]]
    assert played == [f"terms_{give}_for_{get}", "ask_rival2", "reason_none"]
    expect(page.locator("#side")).to_contain_text("2 offers left")


def test_any_part_of_a_hex_takes_the_robber(page, serve):
    server = serve("trading", against="builder", seed=1)
    match = play_until(server, lambda state: state["phase"] == Phase.ROBBER)
    before, place = len(match.steps), int(match.steps[-1].after["robber"] == 0)
    page.goto(server.url)
    ready(page)
    island, (x, y) = page.get_by_label("The island").bounding_box(), art.HEXES[place]
    scale = island["height"] / art.HEIGHT
    with page.expect_response("**/move"):
        page.mouse.click(island["x"] + scale * (x + 25), island["y"] + scale * (y - 35))
    assert match.steps[before].after["robber"] == place


def test_the_keys_work_after_any_control_is_used(page, serve):
    server = serve("dilemma", against="always_share", rounds=50)
    for step in range(30):
        server.session.move(step, 0)
    page.goto(server.url)
    choose(page, button(page, "Share"))
    uses = (
        page.get_by_label("Step back").click,
        page.get_by_label("Speed").focus,
        page.get_by_text("How to play").click,
        page.get_by_label(re.compile("Inspect human")).first.click,
        page.get_by_label("Close the inspector").click,
    )
    for use in uses:
        use()
        page.keyboard.press("Home"), page.keyboard.press("ArrowRight")
        expect(page.locator("#position")).to_have_text("1 / 31")
        page.keyboard.press(" ")
        page.get_by_label("Pause").click()
    assert len(server.session.match.steps) == 31
