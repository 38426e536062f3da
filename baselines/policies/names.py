"""Parsing what a user writes for a POLICY. Nothing here loads a policy, or runs any of the user's code."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from os.path import exists, isdir, isfile, realpath  # those of `Path` raise where text is too long to be a name
from pathlib import Path
from typing import Any, TypeAlias

from hagglegym.baselines.language.options import LanguagePolicy
from hagglegym.baselines.roster import SHIPPED, Baseline, Roster
from hagglegym.baselines.runs import migrate
from hagglegym.baselines.runs.folder import MANIFEST, seed_folders
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.policy import Policy, View
from hagglegym.envs.core.registry import unregistered
from hagglegym.envs.core.source import Kind, Source

PolicyLike: TypeAlias = str | Path | Policy | Baseline | LanguagePolicy | Callable[[View], Any]
Labelled: TypeAlias = Mapping[str, PolicyLike]
Policies: TypeAlias = PolicyLike | Labelled | Sequence[PolicyLike | Labelled]

_KEY = r"\s*\w+\s*="
_FUNCTION = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<attribute>\w+)")


def parse(game: str, roster: Roster, wanted: str | Path) -> Source:
    """A registered name comes before a file of that name, unless it is given as a `Path`."""
    text = str(wanted).strip()
    name, written = split_options(text)
    options = _parse_options(written)
    if kind := _registered_kind(roster, name):
        if isinstance(wanted, Path):
            return parse(game, roster, f"./{text}")
        name = roster.latest.get(name, name)
        return Source(kind, name, name + written, options)
    if isdir(name):
        if seed_folders(Path(name)) and not exists(Path(name, MANIFEST)):
            return Source(Kind.SEEDS, realpath(name), text, options)
        return run_source(Path(name), text, options)
    if isfile(name):
        return Source(_kind_of_file(Path(name)), realpath(name), text, options)
    if match := _FUNCTION.fullmatch(name):
        module = realpath(match["module"]) if isfile(match["module"]) else match["module"]
        return Source(Kind.FUNCTION, f"{module}:{match['attribute']}", text, options)
    if isinstance(wanted, Path) or re.search(r"[/\\.]", name):
        raise UsageError(f"There is no run folder or file at {name}.")
    migrate.refuse_if_removed(f"{game} policy", name)
    raise unregistered(f"{game} policy", name, [*roster.names, *roster.guests])


def run_source(folder: Path, text: str | None = None, options: Mapping[str, Any] | None = None) -> Source:
    return Source(Kind.RUN, realpath(folder), text or str(folder), dict(options or {}), Path(realpath(folder)))


def _registered_kind(roster: Roster, name: str) -> Kind | None:
    if name in roster.baselines:
        return Kind.SCRIPT
    if name in roster.guests:
        return Kind.REGISTERED
    return Kind.SHIPPED if name in (*roster.names, SHIPPED) else None


def _kind_of_file(path: Path) -> Kind:
    suffix = path.suffix.lower()
    if suffix == ".py":
        raise UsageError(f"{path} is a Python file. Name a function in it, as in {path}:my_bot")
    if suffix in (".json", ".safetensors") and path.with_name(MANIFEST).exists():
        raise UsageError(f"{path} is a part of a run. Name its folder, {path.parent}.")
    return Kind.MODEL if suffix == ".zip" else Kind.FILE


def split_options(text: str) -> tuple[str, str]:
    """`a:x=1` as `a` and `:x=1`. Other colons belong to a module, a drive or a path that exists."""
    cuts = [match.start() for match in re.finditer(f"(?<=.):{_KEY}", text)]
    on_disk = [cut for cut in (*cuts, len(text)) if exists(text[:cut])]
    cut = on_disk[-1] if on_disk else min(cuts, default=len(text))
    return text[:cut], text[cut:]


def _parse_options(written: str) -> dict[str, Any]:
    """A value runs up to the next key, so it may be a path."""
    pairs = [part.split("=", 1) for part in re.split(f"[,:](?={_KEY})", written)[1:]]
    options = {key.strip().lower(): value.strip() for key, value in pairs}
    if len(options) < len(pairs):
        raise UsageError(f"An option is given more than once in {written[1:]!r}.")
    return options


def seed_runs(source: Source) -> list[str]:
    """For a folder of seeds: the text that seats each of its runs."""
    name, written = split_options(source.text)
    return [f"{folder}{written}" for folder in seed_folders(Path(name))]


def may_run_code(source: Source) -> bool:
    """Whether seating it would import a module, unpickle a file, or call a bot that may be slow or cost money."""
    return source.kind in (Kind.FUNCTION, Kind.MODEL, Kind.REGISTERED) or "import_network" in source.options


def listed_policies(wanted: Policies) -> Iterator[tuple[str | None, Any]]:
    """Each policy that is listed, after its label if it has one."""
    is_list = isinstance(wanted, Sequence) and not isinstance(wanted, str)
    for entry in wanted if is_list else [wanted]:  # type: ignore[union-attr]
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
    name, _ = split_options(text)
    if "," in name and exists(name):
        return [text]
    policies: list[str] = []
    for part in text.split(","):
        is_option = re.match(_KEY, part) and not exists(split_options(part.strip())[0])
        if is_option and policies and split_options(policies[-1])[1]:
            policies[-1] += f",{part}"
        elif part.strip():
            policies.append(part.strip())
    return policies
