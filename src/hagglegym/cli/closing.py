"""The screen that `hagglegym train` ends on: the verdict, one table, and what to try next."""

import itertools
import shlex
import shutil
import sys
from pathlib import Path

from hagglegym import catalogue
from hagglegym.baselines.policies.names import parse
from hagglegym.baselines.runs.folder import Run
from hagglegym.evaluate.evaluation import Evaluation, lead_over_scripted, summary
from hagglegym.evaluate.output.tables import as_text, wrapped
from hagglegym.evaluate.verdict import verdict


def closing_screen(e: Evaluation, game: str, out: Path) -> str:
    lead = lead_over_scripted(e)
    gap, aside = (lead, "the best scripted seat") if lead else (e.differences[0], "the best policy compared")
    sentence = verdict(gap, e.metric, subject="The trained policy", aside=aside)
    own, *rivals = e.results
    steps = [f"  # {why}\n  {shlex.join(command)}" for why, command in _next_steps(game, out, gap.reference).items()]
    return "\n\n".join(
        [
            wrapped(sentence),
            "\n".join([e.heading(), as_text(summary(e, [own, *reversed(rivals)]))]),
            "\n".join(["Try next:", *steps]),
        ]
    )


def _next_steps(game: str, out: Path, rival: str) -> dict[str, list[str]]:
    run, program = Run.read(out), _program()
    policy = parse(run.game, catalogue.roster(run.game), out).text
    policy = f"./{policy}" if policy.startswith("-") else policy
    pages = (Path(policy, f"game{number if number > 1 else ''}.html") for number in itertools.count(1))
    page, flags = next(page for page in pages if not page.exists()), _table_flags(run)
    deals = "other deals with the opponents unweighted" if run.weights else "other deals"
    return {
        "Watch it play, on a page for your browser.": [*program, "watch", game, policy, *flags, "--out", str(page)],
        f"Measure it again on {deals}, seat by seat and with the game's statistics.": (
            [*program, "evaluate", game, policy, rival, *flags, "--seed", str(run.seed + 1), "--details"]
        ),
        "Train it for as long again.": (
            [*program, "train", game, "--out", policy, "--resume", "--steps", str(2 * run.steps)]
        ),
    }


def _table_flags(run: Run) -> list[str]:
    """Those that set the run's own table again."""
    if label := run.scenario_label:
        return [] if label == catalogue.roster(run.game).default_scenario.label else ["--scenario", label]
    flags = ["--against", ",".join(map(str, run.sources))]
    changed: dict[str, object] = {}
    for _ in range(2):  # again, since a default may depend on a setting that was changed
        implied = catalogue.make_game(run.game, changed).settings.model_dump(mode="json")
        changed |= {name: value for name, value in run.settings.items() if value != implied[name]}
    for name, value in changed.items():
        flags += ["--set", f"{name}={value}"]
    return flags


def _program() -> list[str]:
    """As it was started, since `make demo` runs it from an environment that is not on the user's PATH."""
    started, on_path = Path(sys.argv[0]), shutil.which("hagglegym")
    if started.parts[-2:] == ("hagglegym", "__main__.py"):
        return [sys.executable, "-m", "hagglegym"]
    if started.name == "hagglegym" and not (on_path and Path(on_path).resolve() == started.resolve()):
        return [sys.argv[0]]
    return ["hagglegym"]
