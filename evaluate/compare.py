"""Put each policy at the same tables, on the same deals, and compare them deal by deal."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from hagglegym.baselines.exact import NoExactAnswer
from hagglegym.baselines.resolve import is_learned
from hagglegym.baselines.roster import Matchup, own_roster
from hagglegym.envs.core.errors import UsageError, whole_number
from hagglegym.envs.core.policy import BatchPolicy, Policy
from hagglegym.envs.engine.tables import MAX_SEED, Tables
from hagglegym.envs.viewing.replay.recorder import Recorder
from hagglegym.evaluate.deals import MAX_DEALS, DealRange, Tally, play_deals
from hagglegym.evaluate.evaluation import Difference, Evaluation, Result
from hagglegym.evaluate.game_records import GameRecords
from hagglegym.evaluate.intervals import interval
from hagglegym.evaluate.output.progress import progress_bar
from hagglegym.evaluate.results import provenance, shipped_among
from hagglegym.evaluate.workers import Workers

MAX_REPLAY_DEALS = 1000


def compare(
    matchup: Matchup,
    policies: Sequence[Policy],
    *,
    deals: int,
    seed: int = 0,
    workers: Workers = None,
    rank_rivals: bool = False,
) -> Evaluation:
    """Differences are from the last policy. `rank_rivals` sorts all but the first, so that the best is last."""
    if not policies:
        raise UsageError("Name at least one policy to evaluate.")
    deals, seed = whole_number("deals", deals, 2, MAX_DEALS), whole_number("seed", seed, 0, MAX_SEED)
    game = matchup.game
    to_play = list(dict.fromkeys([*policies, *matchup.yardsticks]))
    against = [opponent.name for opponent in matchup.against]
    records = GameRecords(game.metric, against)
    with progress_bar("Evaluating", deals * len(to_play)) as advance:
        tallies = {
            policy: play_deals(
                game,
                policy,
                matchup.against,
                deals=deals,
                seed=seed,
                workers=workers,
                on_progress=advance,
                on_games=partial(records.add, number) if policy in policies else None,
            )
            for number, policy in enumerate(to_play)
        }
    lead = None
    if rank_rivals:
        policies = [policies[0], *sorted(policies[1:], key=lambda policy: tallies[policy].by_deal.mean())]
        if scripted := [rival for rival in policies[1:] if not is_learned(own_roster(game.name), rival)]:
            lead = _difference(matchup, policies[0], scripted[-1], tallies)
    normalise = _normaliser([float(tallies[policy].by_deal.mean()) for policy in matchup.yardsticks])
    optimum = _optimum(matchup)
    return Evaluation(
        **provenance(game, seed),
        deals=deals,
        results=[_result(matchup, policy, tallies[policy], normalise, optimum) for policy in policies],
        differences=[_difference(matchup, policy, policies[-1], tallies) for policy in policies[:-1]],
        against=against,
        scenario=matchup.scenario.label if matchup.scenario else None,
        yardstick=matchup.yardsticks[-1].name if matchup.yardsticks else None,
        optimum=optimum,
        shipped=shipped_among(focal=policies, opponent=matchup.against, yardstick=matchup.yardsticks),
        lead=lead,
        rows=partial(records.rows, {to_play.index(policy): policy.name for policy in policies}),
    )


def _optimum(matchup: Matchup) -> float | None:
    try:
        return matchup.best_reply(matchup.game, matchup.against).value if matchup.best_reply else None
    except NoExactAnswer:
        return None


def _normaliser(anchors: list[float]) -> Callable[[float], float | None]:
    if not anchors or anchors[0] >= anchors[1]:
        return lambda mean: None
    return lambda mean: (mean - anchors[0]) / (anchors[1] - anchors[0])


def _result(
    matchup: Matchup, policy: Policy, tally: Tally, normalise: Callable[[float], float | None], optimum: float | None
) -> Result:
    by_deal = tally.by_deal
    sampling = policy.sampling if isinstance(policy, BatchPolicy) else None
    return Result(
        policy=policy.name,
        mean=float(by_deal.mean()),
        ci=interval(by_deal, matchup.game.metric_bounds),
        by_seat=(tally.seat_sums / len(by_deal)).tolist(),
        games=len(by_deal) * (matchup.game.players if matchup.against else 1),
        score=normalise(float(by_deal.mean())),
        regret=None if optimum is None else optimum - float(by_deal.mean()),
        actions=None if sampling is None else "sampled" if sampling else "likeliest",
        cut_off=tally.cut_off,
        illegal_moves=tally.illegal_moves,
        opponents=tally.means("opponent"),
        statistics=tally.means("statistic"),
    )


def _difference(matchup: Matchup, policy: Policy, reference: Policy, tallies: dict[Policy, Tally]) -> Difference:
    gaps = tallies[policy].by_deal - tallies[reference].by_deal
    bounds = matchup.game.metric_bounds
    widest = bounds and (bounds[0] - bounds[1], bounds[1] - bounds[0])
    return Difference(policy.name, reference.name, float(gaps.mean()), interval(gaps, widest))


def save_replays(matchup: Matchup, policies: Sequence[Policy], folder: Path, *, deals: int, seed: int) -> None:
    """Play the first deals again, from every seat. A file's name has its policy's place in `policies`."""
    for place, policy in enumerate(policies):
        tables = Tables(matchup.game, 1, policy, matchup.against)
        Recorder(tables, folder, f"{matchup.game.name}-policy{place}")
        for deal in range(deals):
            for seat in range(matchup.game.players if matchup.against else 1):  # a team has every seat at once
                tables.start(seed, DealRange.FINAL + deal, seat)
