"""Compiling on first use, and a disk cache that never serves stale code."""

import contextlib
import functools
import gc
import hashlib
import importlib.util
import itertools
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import caching, event
from numba.core.runtime import rtsys

from hagglegym.envs.compiled.linking import new_dispatcher

F = TypeVar("F", bound=Callable[..., Any])
CompileError = numba.core.errors.NumbaError

_compiling = threading.RLock()
_ready: dict[Any, Any] = {}


def jit_enabled() -> bool:
    return not numba.config.DISABLE_JIT


def specialise(module_name: str, **constants: Any) -> Any:
    """A private copy of a module, with each keyword bound as a global. A dict is bound as a namespace.

    Numba resolves globals while compiling, so the copy calls those functions directly and inlines them.
    """
    spec = importlib.util.find_spec(module_name)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for name, value in constants.items():
        setattr(module, name, ModuleType(name) if isinstance(value, dict) else value)
        if isinstance(value, dict):
            vars(getattr(module, name)).update(value)
    return module


def compile_for(function: F, *arguments: Any) -> F:
    """`function` compiled, or loaded from the disk cache, for arguments of these types.

    It assumes that no array that it writes to overlaps another argument.
    """
    kinds = [(a.dtype, a.ndim, a.flags.c_contiguous) if isinstance(a, np.ndarray) else type(a) for a in arguments]
    if (key := (function, *kinds)) not in _ready:  # describing a record to numba takes milliseconds
        with _compiling:
            _ready[key] = _compile(function, tuple(numba.typeof(argument) for argument in arguments))
    return _ready[key]


def run_compiled(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function of arrays and numbers as machine code. The functions that it calls must be rules."""
    return (compile_for(function, *arguments) if jit_enabled() else function)(*arguments)


def unchecked(compiled: Any) -> Any:
    """What `compile_for` gave, without its check of the arguments' types. Wrong ones corrupt memory."""
    (result,) = compiled.overloads.values()
    return result.entry_point


@functools.cache
def script_address(act: Callable[..., int], *records: np.dtype) -> int:
    """Compile a script for these records, and say where `call_script` finds its machine code."""
    with _compiling:
        dispatcher = _compile(act, numba.int64(*map(numba.from_dtype, records)))
    (result,) = dispatcher.overloads.values()
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@functools.cache
def _compile(function: Any, signature: Any) -> Any:
    # Numba's cache notices edits to a function's own file only, so the name carries a digest of all it calls.
    twin = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    twin.__qualname__ = f"{function.__name__}_{_digest(function, signature)}"
    dispatcher = new_dispatcher(twin)
    with contextlib.suppress(RuntimeError):  # no writable cache folder
        dispatcher._cache = _QuickCache(twin)
    with event.install_listener("numba:compile", _FirstUseNotice()), _collector_paused():
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


class _QuickCache(caching.FunctionCache):
    """Loads machine code without importing all that numba can compile, which takes a third of a start."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):  # a damaged entry is compiled anew
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs the next start its time, and no more
            self._save_overload(signature, result)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes millions of objects, and searching them for cycles takes a fifth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _FirstUseNotice(event.Listener):
    given = False

    def on_start(self, _event: Any) -> None:
        if sys.stderr and sys.stderr.isatty() and not _FirstUseNotice.given:
            _FirstUseNotice.given = True
            print("Compiling on first use. Later runs start at once.", file=sys.stderr)

    def on_end(self, _event: Any) -> None:
        pass


def _digest(function: FunctionType, signature: Any) -> str:
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
    digest.update(repr((signature, numba.config.BOUNDSCHECK)).encode())
    for part in _ingredients(function, (), set()):
        digest.update(part)
    return digest.hexdigest()[:20]


def _ingredients(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[bytes]:
    """The code and constants that compiling `value` would bake in. `names` are those its user mentions."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        if value not in seen and not value.__module__.startswith("numba"):
            seen.add(value)
            names = _names_in(value.__code__)
            used = [value.__globals__[name] for name in names if name in value.__globals__]
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _ingredients((value.__code__, value.__defaults__, *used, *enclosed), names, seen)
        yield value.__name__.encode()
    elif isinstance(value, ModuleType):
        if (value, names) not in seen and value.__name__.partition(".")[0] not in ("numpy", "math", "numba"):
            seen.add((value, names))
            yield from _ingredients(tuple(vars(value).get(name) for name in names), names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code + repr(value.co_names).encode()
        yield from _ingredients(value.co_consts, names, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.tobytes() + repr((value.dtype, value.shape)).encode()
    elif isinstance(value, type):
        yield repr(getattr(value, "__members__", value)).encode()
    else:
        yield repr(value).encode()


def _names_in(code: CodeType) -> tuple[str, ...]:
    nested = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return tuple(itertools.chain(code.co_names, *nested))
