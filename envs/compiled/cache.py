"""Compiling on first use, and a disk cache that never serves stale code."""

import contextlib
import functools
import gc
import importlib.util
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event

from hagglegym.envs.compiled.digest import digest
from hagglegym.envs.compiled.rules import new_dispatcher

F = TypeVar("F", bound=Callable[..., Any])
CompileError = numba.core.errors.NumbaError

_compiling = threading.RLock()
_ready: dict[Any, Any] = {}

if hasattr(os, "register_at_fork"):  # a fork waits, since a child could never finish another thread's compilation
    os.register_at_fork(
        before=_compiling.acquire, after_in_parent=_compiling.release, after_in_child=_compiling.release
    )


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
    if (key := (function, _kind_of(arguments))) not in _ready:  # describing a record to numba takes milliseconds
        with _compiling:
            _ready[key] = _compile(function, tuple(numba.typeof(argument) for argument in arguments))
    return _ready[key]


def _kind_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous
    return (type(value), *map(_kind_of, value)) if isinstance(value, tuple) else type(value)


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
    return address_of(dispatcher)


def address_of(compiled: Any) -> int:
    """Of the machine code of what `compile_for` gave."""
    (result,) = compiled.overloads.values()
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@functools.cache
def _compile(function: Any, signature: Any) -> Any:
    twin = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    twin.__qualname__ = f"{function.__name__}_{digest(function, signature)}"  # numba names its cache files by this
    try:
        dispatcher = new_dispatcher(twin, cached=True)
    except RuntimeError:
        dispatcher = new_dispatcher(twin, cached=False)
    with event.install_listener("numba:compile", _FirstUseNotice()), _collector_paused():
        try:
            dispatcher.compile(signature)
        except (OSError, EOFError, pickle.UnpicklingError):  # a damaged entry, or a full disk
            with contextlib.suppress(OSError):
                for path in Path(dispatcher.stats.cache_path).glob(f"*{twin.__qualname__}*"):
                    path.unlink()
                dispatcher.compile(signature)
    if not dispatcher.signatures:  # the entry can be neither read nor removed
        dispatcher = new_dispatcher(twin, cached=False)
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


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
