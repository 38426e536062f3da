"""Compiles a kernel and all the rules that it reaches as one program.

Left alone, numba optimises each function and makes machine code of it, and then does so again in every caller. Here
a rule stays unoptimised IR until a kernel needs it. That halves the wait, and lets LLVM work across all calls.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numba
from llvmlite import binding
from numba.core import codegen, compiler
from numba.extending import overload

F = TypeVar("F", bound=Callable[..., Any])
MANGLED = "_ZN"  # how the names of compiled Python functions begin


def rule(function: F) -> F:
    """Let compiled code call this function. It stays an ordinary Python function too."""
    _declare(function, function, _RuleCompiler)
    return function


def inlined_rule(function: F) -> F:
    """A rule that is copied into each caller. For those that run in every step, and that few places call."""
    _declare(function, function, _InlinedRuleCompiler)
    return function


def compiled_form_of(function: Callable[..., Any]) -> Callable[[F], F]:
    """Mark the rule that compiled code runs in place of a function that only Python can run."""

    def mark(form: F) -> F:
        _declare(function, form, _InlinedRuleCompiler)
        return form

    return mark


def _declare(function: Callable[..., Any], form: Callable[..., Any], pipeline: type) -> None:
    options = {"error_model": "numpy", "pipeline_class": pipeline}
    overload(function, jit_options=options, strict=False)(lambda *_, **__: form)


def new_dispatcher(kernel: Callable[..., Any]) -> Any:
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**options, pipeline_class=_KernelCompiler)(kernel)


class _Library(codegen.JITCodeLibrary):
    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        self.environments: dict[str, Any] = {}  # numba's link from a function to Python, which `print` needs

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout  # and no more, since the whole is optimised


class _Program(_Library):
    """Machine code for one function, with a private copy of all that it reaches."""

    def finalize(self) -> None:
        for callee in _callees(self, set()):
            self._final_module.link_in(codegen.JITCodeLibrary._get_module_for_linking(callee), preserve=True)
            self.environments.update(callee.environments if isinstance(callee, _Rule) else {})
        self._linking_libraries.clear()
        for function in self._final_module.functions:
            if function.name.startswith(MANGLED) and function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.internal
        super().finalize()
        for name, environment in self.environments.items():
            self._codegen.set_env(name, environment)

    def _optimize_final_module(self) -> None:
        """A light pass first, which tidies numba's loops so that the full one can unroll them early."""
        for options in ({"opt": 1, "loop_vectorize": False}, {}):
            passes, builder = self._codegen._module_pass_manager(**options)
            passes.run(self._final_module, builder)


def _callees(caller: Any, seen: set[Any]) -> list[Any]:
    """Each before all that it calls, since the linker drops what nothing has asked for yet."""
    found: list[Any] = []
    for callee in caller._linking_libraries:
        if callee not in seen:
            seen.add(callee)
            found = [callee, *(_callees(callee, seen) if isinstance(callee, _Rule) else []), *found]
    return found


class _Rule(_Library):
    """IR that waits for a program. It has no machine code, and so no addresses."""

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return _NotingEnvironments(self._codegen, self.environments.__setitem__)

    def _get_module_for_linking(self) -> Any:
        """Only a caller under a plain `numba.njit` asks, and it expects a finished function."""
        return self._program._get_module_for_linking()

    @cached_property
    def _program(self) -> _Program:
        program = _Program(self._codegen, self.name)
        program._final_module.link_in(self._final_module, preserve=True)
        program._linking_libraries.extend(self._linking_libraries)
        program.environments.update(self.environments)
        program.finalize()
        return program


class _InlinedRule(_Rule):
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith(MANGLED) and not function.is_declaration:
                function.attributes.add("alwaysinline")
        super().add_ir_module(module)


class _NotingEnvironments:
    def __init__(self, generator: Any, set_env: Callable[[str, Any], None]) -> None:
        self._generator, self.set_env = generator, set_env

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)


class _KernelCompiler(compiler.Compiler):
    library: type[_Library] = _Program

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.noalias = self.library is _Program  # a rule may be given a record and a part of it
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _RuleCompiler(_KernelCompiler):
    library = _Rule


class _InlinedRuleCompiler(_KernelCompiler):
    library = _InlinedRule
