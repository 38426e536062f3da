"""Loading `module:attribute` and `file.py:attribute` from the user's own code."""

import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from hagglegym.envs.core.errors import UsageError

FILE_MODULE = "hagglegym_file_"  # begins the name of a module that was loaded by its path


def import_attribute(kind: str, reference: str) -> Any:
    module, _, attribute = reference.rpartition(":")
    try:
        return getattr(_import(module, Path.cwd()), attribute)
    except Exception as error:
        missing = module.endswith(".py") and not os.path.isfile(module)  # noqa: PTH113 (a long name would raise)
        cause = f"there is no file {module}." if missing else f"{type(error).__name__}: {error}"
        raise UsageError(f"Can't load {kind} {reference}: {cause}") from error


def reference_to(kind: type) -> str:
    """The text from which `import_attribute` gives this class, in any process."""
    module = kind.__module__
    return f"{sys.modules[module].__file__ if module.startswith(FILE_MODULE) else module}:{kind.__qualname__}"


class Imported:
    """A function of the user's that another process can unpickle, although its module is not on the path there."""

    def __init__(self, reference: str, function: Callable[..., Any]) -> None:
        module, _, _ = reference.rpartition(":")
        self._module = _ImportedOnUnpickling(module, Path.cwd())  # first, since attributes are unpickled in order
        self.__wrapped__ = function

    def __call__(self, *arguments: Any) -> Any:
        return self.__wrapped__(*arguments)

    @property
    def thread_safe(self) -> Any:
        return getattr(self.__wrapped__, "thread_safe", False)


@dataclass
class _ImportedOnUnpickling:
    module: str
    folder: Path

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _import(self.module, self.folder)


def _import(module: str, folder: Path) -> ModuleType:
    """The user's folders go last on the path, so that no file in them takes a library's place for other code."""
    named = folder / module
    is_file = module.endswith(".py") and named.is_file()
    added = [str(named.parent), str(folder)] if is_file else [str(folder)]
    sys.path.extend(added)
    importlib.invalidate_caches()
    try:
        file = named if is_file else _shadowed_file(module, folder)
        return _load_file(file.resolve()) if file else importlib.import_module(module)
    finally:
        for entry in added:
            del sys.path[max(place for place, other in enumerate(sys.path) if other == entry)]


def _shadowed_file(module: str, folder: Path) -> Path | None:
    """The user's file of this module, if a plain import would find another module of that name instead."""
    top = module.partition(".")[0]
    stem = folder.joinpath(*module.split("."))
    file = next((path for path in (stem / "__init__.py", Path(f"{stem}.py")) if path.is_file()), None)
    spec = importlib.util.find_spec(top) if file else None
    if spec is None:
        return None
    places = spec.submodule_search_locations or ([spec.origin] if spec.origin and spec.has_location else [])
    own = {(folder / top).resolve(), (folder / f"{top}.py").resolve()}
    return None if any(Path(place).resolve() in own for place in places) else file


def _load_file(path: Path) -> ModuleType:
    """Once, and under a name made from its path, so that it displaces no module and no other file of its name."""
    name = f"{FILE_MODULE}{hashlib.sha256(bytes(path)).hexdigest()[:16]}"
    if name not in sys.modules:
        spec: Any = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
