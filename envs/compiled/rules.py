"""Marking functions so that compiled code can call them."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import overload

F = TypeVar("F", bound=Callable[..., Any])

LINKER_TESTED_WITH = (0, 68)
LINKED = numba.version_info.short == LINKER_TESTED_WITH and os.environ.get("HAGGLEGYM_PLAIN_NUMBA", "0") == "0"
if LINKED:
    from hagglegym.envs.compiled import linking


def rule(function: F) -> F:
    """Let compiled code call this function. It stays an ordinary Python function too."""
    _declare(function, function, inline=False)
    return function


def inlined_rule(function: F) -> F:
    """A rule that is copied into each caller. For those that run in every step, and that few places call."""
    _declare(function, function, inline=True)
    return function


def compiled_form_of(function: Callable[..., Any]) -> Callable[[F], F]:
    """Mark the rule that compiled code runs in place of a function that only Python can run."""

    def mark(form: F) -> F:
        _declare(function, form, inline=True)
        return form

    return mark


def _declare(function: Callable[..., Any], form: Callable[..., Any], inline: bool) -> None:
    options: dict[str, Any] = {"forceinline": inline}
    if LINKED:
        options = {"pipeline_class": linking.InlinedRuleCompiler if inline else linking.RuleCompiler}
    overload(function, jit_options={"error_model": "numpy", **options}, strict=False)(lambda *_, **__: form)


def new_dispatcher(kernel: Callable[..., Any], cached: bool) -> Any:
    """Raises `RuntimeError` if it is to be cached, and no folder can be written to."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "cache": cached}
    if not LINKED:
        return numba.njit(**options)(kernel)
    dispatcher = numba.njit(**options, pipeline_class=linking.KernelCompiler)(kernel)
    if cached:
        dispatcher._cache = linking.QuickCache(kernel)
    return dispatcher
