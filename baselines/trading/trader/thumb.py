"""The usual rule of thumb for the first settlements: take the most pips, with a bonus for each kind of resource."""

from hagglegym.envs.games.trading.geometry import VERTEX_HEXES, only, take_lowest
from hagglegym.envs.games.trading.pieces import MAX_PLAYERS, RESOURCES
from hagglegym.envs.kit import Record, rule

LEAST_BONUS, MOST_BONUS = 2, 6  # in pips


@rule
def by_thumb(state: Record, sites: int, bonus: int) -> int:
    """What these sites are worth together."""
    board, worth, hexes = state["board"], 0, 0
    while sites:
        site, sites = take_lowest(sites)
        worth, hexes = worth + board["pips"][site], hexes | VERTEX_HEXES[site]
    for resource in range(RESOURCES):
        worth += bonus if hexes & board["hexes_yielding"][resource] else 0
    return worth


@rule
def _most_by_thumb(state: Record, owned: int, bonus: int) -> int:
    """What the `owned` sites and the best open one are worth."""
    sites, most = state["open_sites"], 0
    while sites:
        site, sites = take_lowest(sites)
        most = max(most, by_thumb(state, owned | only(site), bonus))
    return most


@rule
def fitting_bonuses(state: Record, seat: int) -> int:
    """The set of bonuses with which the rule explains where every rival has settled."""
    bonuses = 0
    for bonus in range(LEAST_BONUS, MOST_BONUS + 1):
        fits = True
        for rival in range(MAX_PLAYERS):
            fits = fits and (rival == seat or _explains(state, state["seats"][rival]["settlements"], bonus))
        bonuses |= only(bonus) if fits else 0
    return bonuses


@rule
def _explains(state: Record, settlements: int, bonus: int) -> bool:
    """What is open now was open then, so none of it may beat the latest settlement, whichever that is."""
    worth, rest = by_thumb(state, settlements, bonus), settlements
    while rest:
        latest, rest = take_lowest(rest)
        if worth >= _most_by_thumb(state, settlements & ~only(latest), bonus):
            return True
    return settlements == 0
