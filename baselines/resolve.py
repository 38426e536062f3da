"""From what a user writes for a POLICY to something that can take a seat."""

import hashlib
import re
import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os.path import exists, isdir, isfile  # those of `Path` raise where text is too long to be a name
from pathlib import Path
from typing import Any, TypeAlias

from hagglegym.baselines.language.options import LanguagePolicy
from hagglegym.baselines.language.seat import seat_language_policy
from hagglegym.baselines.policies.importing import Imported, import_attribute
from hagglegym.baselines.policies.shipped import nearest_run, run_for_table
from hagglegym.baselines.roster import SHIPPED, Baseline, Roster, own_roster
from hagglegym.baselines.runs.folder import MANIFEST, WEIGHTS, Run, read_arrays
from hagglegym.envs.core.errors import UsageError, look_up
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import BatchPolicy, Policy, Script, View
from hagglegym.envs.core.registry import loaded as load_reference
from hagglegym.envs.core.registry import unregistered
from hagglegym.envs.core.settings import Settings, parse_assignments, setting

PolicyLike: TypeAlias = str | Path | Policy | Baseline | LanguagePolicy | Callable[[View], Any]
Labelled: TypeAlias = Mapping[str, PolicyLike]
Policies: TypeAlias = PolicyLike | Labelled | Sequence[PolicyLike | Labelled]

AN_OBJECT = "the Python object "

# Options follow the last colon that is followed by `key=`; other colons belong to a module or a drive.
_WITH_OPTIONS = re.compile(r"(?P<name>.+?):(?P<options>\s*\w+\s*=[^/\\]*)")
_ATTRIBUTE = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<attribute>\w+)")


class LearnedOptions(Settings):
    sample: bool = setting(False, "draw actions from the policy, in place of taking its likeliest")


class OwnNetworkOptions(LearnedOptions):
    import_network: bool = setting(False, "consent to importing the module that the run names")


@dataclass(frozen=True, eq=False)
class StoredRun:
    """What `load_policy` gives. It is opened when it takes a seat, since only then is the game known."""

    name: str
    network: Any
    sample: bool


class ArchiveOptions(LearnedOptions):
    unpickle: bool = setting(False, "consent to running whatever code the file holds")
    normalize: str = setting("", "the file beside it that VecNormalize saved, or `none`")


def resolve_policy(game: Game[Any], roster: Roster, wanted: PolicyLike, variants: Sequence[Game[Any]] = ()) -> Policy:
    """A shipped policy seats the run that suits the game, or its `variants` if it has any."""
    if not isinstance(wanted, str | Path):
        return _from_object(
            game, roster, wanted, getattr(wanted, "name", getattr(wanted, "__name__", type(wanted).__name__)), {}
        )
    label = str(wanted).strip()
    name, options = _name_and_options(label)
    if isinstance(wanted, str) and _is_registered(roster, name) and isfile(Path(name, MANIFEST)):
        warnings.warn(f"{name!r} is taken for {game.name}'s own policy. For your run, write ./{name}", stacklevel=1)
    if name in roster.baselines and isinstance(wanted, str):
        return roster.baselines[name].policy(game, label, options)
    if name in roster.guests and isinstance(wanted, str):
        return _seat_guest(game, roster, name, label, options, variants)
    if _is_registered(roster, name) and isinstance(wanted, str):
        version = roster.latest.get(name, name)
        folder = _shipped_run(roster, version, variants or [game], options.pop("run", None))
        return replace(load_run(game, folder, label, options), shipped=f"{version}/{folder.name}")
    if name.lower().endswith(".zip") and isfile(name):
        return _load_archive(game, Path(name), label, options)
    if isfile(name):
        return _from_object(game, roster, Path(name), label, options)
    if seeds := seed_runs(roster, wanted):
        raise UsageError(f"{name} holds a run for each of several seeds. Name one of them here, such as {seeds[0]}.")
    if name and isdir(name):
        return load_run(game, Path(name), label, options)
    if match := _ATTRIBUTE.fullmatch(name):
        thing = import_attribute("policy", match["module"], match["attribute"])
        policy = _from_object(game, roster, thing, label, options)
        if isinstance(policy, BatchPolicy) and policy.act is thing:
            return replace(policy, act=Imported(match["module"], thing))
        return policy
    if isinstance(wanted, Path) or re.search(r"[/\\.]", name):
        raise UsageError(f"There is no run folder or file at {name}.")
    raise unregistered(f"{game.name} policy", name, [*roster.names, *roster.guests])


def _is_registered(roster: Roster, name: str) -> bool:
    return name in (*roster.names, *roster.guests, SHIPPED)


def source_of(roster: Roster, wanted: PolicyLike) -> str | None:
    """The text that names this policy. A Python object has none."""
    if not isinstance(wanted, str | Path):
        return None
    text = str(wanted).strip()
    return f"./{text}" if isinstance(wanted, Path) and _is_registered(roster, _name_and_options(text)[0]) else text


def with_version(roster: Roster, source: str) -> str:
    """`trained:sample=true` as `trained_v0:sample=true`, which means the same after a later version ships."""
    name, _ = _name_and_options(source)
    return roster.latest.get(name, name) + source.removeprefix(name)


def for_opponents(game: Game[Any], roster: Roster, source: str, opponents: Collection[str]) -> str:
    """`trained` as `trained:run=NAME`, where that run was trained at exactly this table and would not be chosen."""
    name, options = _name_and_options(source)
    version = roster.latest.get(name, name)
    if version not in roster.versions or version.endswith("_v0") or "run" in options:
        return source
    own = run_for_table(roster.versions[version], game, opponents)
    if own is None or own == _shipped_run(roster, version, [game], None):
        return source
    return f"{source}{',' if options else ':'}run={own.name}"


def is_learned(roster: Roster, policy: Policy) -> bool:
    if policy.shipped or (isinstance(policy, BatchPolicy) and policy.sampling is not None):
        return True
    name, _ = _name_and_options(policy.source or "")  # a game's own trainer may seat a run as a script
    return bool(name) and not _is_registered(roster, name) and isfile(Path(name, MANIFEST))


def runs_only_our_code(policy: Policy) -> bool:
    """Whether a solver can learn how it plays without calling a user's function, model or network."""
    if isinstance(policy, Script) or policy.shipped:  # solvers read the built-in scripts' tables, and call no others
        return True
    return policy.odds is not None and run_folder_of(policy) is not None and not may_run_code(policy.source or "")


def run_folder_of(policy: Policy) -> Path | None:
    """If it was named by one."""
    name, _ = _name_and_options(policy.source or "")
    return Path(name) if name and not policy.shipped and isfile(Path(name, MANIFEST)) else None


def shipped_folder_of(roster: Roster, policy: Policy) -> Path | None:
    version, _, run = (policy.shipped or "").partition("/")
    return next((folder for folder in roster.versions.get(version, ()) if folder.name == run), None)


def seed_runs(roster: Roster, wanted: Any) -> list[str]:
    """If this names a folder that `train --seeds` made: the text that seats each of its runs, with any options."""
    if not (source := source_of(roster, wanted)):
        return []
    name, _ = _name_and_options(source)
    if not isdir(name) or _is_registered(roster, name) or exists(Path(name, MANIFEST)):
        return []
    folders = sorted((path.parent for path in Path(name).glob(f"seed_*/{MANIFEST}")), key=lambda p: (len(p.name), p))
    return [f"{folder}{source.removeprefix(name)}" for folder in folders]


def identity_of(roster: Roster, source: str) -> str:
    """What tells a policy from another of its name. For a run, that is its weights."""
    name, options = _name_and_options(source)
    if not _is_registered(roster, name) and isfile(weights := Path(name, WEIGHTS)):
        return f"{hashlib.sha256(weights.read_bytes()).hexdigest()[:16]} {options}"
    return source


def _seat_guest(
    game: Game[Any], roster: Roster, name: str, label: str, options: Mapping[str, Any], variants: Sequence[Game[Any]]
) -> Policy:
    source, hosts = roster.guests[name].source, roster.joined({})  # so that no chain of names leads in a circle
    try:
        if isinstance(source, str | Path):
            policy = resolve_policy(game, hosts, f"{source}{label.removeprefix(name)}", variants)
        else:
            policy = _from_object(game, hosts, source, label, options)
    except UsageError as error:
        raise UsageError(f"Can't seat the registered policy {name!r}. {error}") from error
    return replace(policy, name=label)


def may_run_code(label: str) -> bool:
    """Whether seating this would import a module or unpickle a file."""
    name, options = _name_and_options(label.strip())
    return (
        any("import_network" in key.lower() for key in options)
        or name.lower().endswith(".zip")
        or bool(_ATTRIBUTE.fullmatch(name))
    )


def _name_and_options(label: str) -> tuple[str, dict[str, Any]]:
    if not exists(label) and (match := _WITH_OPTIONS.fullmatch(label)):
        return match["name"], parse_assignments(re.split("[,:]", match["options"]))
    return label, {}


def listed_policies(wanted: Policies) -> Iterator[tuple[str | None, Any]]:
    """Each policy that is listed, after its label if it has one."""
    for entry in [wanted] if isinstance(wanted, str) or not isinstance(wanted, Sequence) else wanted:
        if isinstance(entry, Mapping) and not callable(entry):
            for label, policy in entry.items():
                if not (isinstance(label, str) and label.strip() and label.isprintable()):
                    raise UsageError(f'A label must be a line of text, as in {{"mine": policy}}, not {label!r}.')
                yield label, policy
        elif isinstance(entry, str) and "," in entry:
            yield from ((None, part) for part in split_policies(entry))
        else:
            yield None, entry


def split_policies(text: str) -> list[str]:
    """`a,b:x=1,y=2` is two policies: a part like `y=2` continues the options before it. A path stays whole."""
    if exists(text):
        return [text]
    policies: list[str] = []
    for part in text.split(","):
        if policies and re.fullmatch(r"\s*\w+\s*=[^:/\\]*", part):
            policies[-1] += f",{part}"
        elif part.strip():
            policies.append(part.strip())
    return policies


def load_run(game: Game[Any], folder: Path, label: str, options: Mapping[str, Any], network: Any = None) -> Policy:
    """`network` is the user's own, if the run was trained with one."""
    run = Run.read(folder)
    run.require_fit(game, label)
    algo = str(run.recipe.get("algo"))
    roster = own_roster(game.name)
    if trainer := roster.trainers.get(algo) or load_reference(roster.readers.get(algo), f"the reader of {algo!r}"):
        chosen = trainer.options.updated(run.network, algo).updated(options, label.partition(":")[0])
        return trainer().seat(game, label, read_arrays(folder), chosen)
    module = str(run.network.get("module", ""))
    asked = (OwnNetworkOptions() if module else LearnedOptions()).updated(options, "learned policy")
    if module and network is None:
        if not getattr(asked, "import_network", False):
            raise UsageError(
                f"{folder} holds the weights of your own network, {module}. Seat it with hagglegym.load_policy(folder, "
                f"network), or, if you trust it to import that, say {folder}:import_network=true"
            )
        network = import_attribute("network", *module.rpartition(":")[::2])
    elif network is not None and not module:
        raise UsageError(f"{folder} was not trained with a network of your own, so it takes none.")
    from hagglegym.baselines.networks import actor  # torch loads only when a network takes a seat

    loaded, shaped = actor.load_network(folder, run, game, network), bool(run.recipe.get("shaping"))
    return actor.seat_actor(label, actor.Actor(loaded, asked.sample, reward_scale=run.reward_scale, shaped=shaped))


def _shipped_run(roster: Roster, version: str, games: Sequence[Game[Any]], run: str | None) -> Path:
    game = games[0].name
    if not roster.versions:
        raise UsageError(f"No trained policy ships for {game}. Make one with `hagglegym train {game}`.")
    folders = look_up(f"shipped {game} policy", version, roster.versions)
    if run is not None:
        return look_up(f"run of {version}", run.strip(), {folder.name: folder for folder in folders})
    # The choice of a run is part of a version, so version 0 chooses as it did when it was released.
    return nearest_run(folders, games, by_ratio=not version.endswith("_v0"))


def _load_archive(game: Game[Any], path: Path, label: str, options: Mapping[str, Any]) -> Policy:
    chosen = ArchiveOptions().updated(options, "Stable-Baselines3 file")
    if not chosen.unpickle:
        raise UsageError(
            f"Loading {path} unpickles it, which can run any code. If you trust it, say {path}:unpickle=true"
        )
    from hagglegym.baselines.policies.sb3 import files, models

    wrappers: list[Any] | None = None
    if chosen.normalize.lower() == "none":
        wrappers = []
    elif file := path.parent / chosen.normalize if chosen.normalize else files.statistics_beside(path):
        wrappers = [files.load_statistics(file)]
    return models.seat_model(game, files.load_model(path), label, chosen.sample, wrappers)


def _is_of_sb3(thing: Any, module: str, kind: str) -> bool:
    """Asked without importing the library, which loads torch."""
    return isinstance(thing, getattr(sys.modules.get(f"stable_baselines3.common.{module}"), kind, ()))


def _from_object(game: Game[Any], roster: Roster, thing: Any, label: str, options: Mapping[str, Any]) -> Policy:
    if isinstance(thing, Baseline):
        return thing.policy(game, label, options)
    if isinstance(thing, StoredRun):
        return load_run(game, Path(thing.name), label, {"sample": thing.sample, **options}, thing.network)
    if _is_of_sb3(thing, "base_class", "BaseAlgorithm"):
        from hagglegym.baselines.policies.sb3.models import seat_model

        return seat_model(game, thing, label, LearnedOptions().updated(options, "learned policy").sample)
    if _is_of_sb3(thing, "policies", "BasePolicy"):
        raise UsageError(f"{label} is only a model's network. Give the model, which knows how it was trained.")
    if options:
        raise UsageError(f"Policy {label!r} takes no options.")
    if isinstance(thing, LanguagePolicy):
        baseline = None if thing.baseline is None else resolve_policy(game, roster.joined({}), thing.baseline)
        return seat_language_policy(game, thing, label, baseline)
    if isinstance(thing, Script | BatchPolicy):
        return thing
    if adopted := roster.adopt(game, thing, label):
        return adopted
    if callable(thing) and not isinstance(thing, type):
        return BatchPolicy(label, thing)
    if isinstance(thing, Path):
        raise UsageError(f"{label} is a file, and {game.name} seats no such files. For a run, name its folder.")
    kind = "class" if isinstance(thing, type) else type(thing).__name__
    raise UsageError(f"{label} is not a policy, but a {kind}: expected a name, a run folder, or a function of a View.")
