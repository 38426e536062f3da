"""An optional speed-up: compiles a kernel and all the rules that it reaches as one program.

Left alone, numba optimises each function and makes machine code of it, and then does so again in every caller. Here
a rule stays unoptimised IR until a kernel needs it. That halves the wait, and lets LLVM work across all calls.
It reaches below numba's public interface, so it is loaded only for the version that it was tested with.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from llvmlite import binding
from numba.core import caching, codegen, compiler
from numba.core.runtime import rtsys

MANGLED = "_ZN"  # how the names of compiled Python functions begin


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


class KernelCompiler(compiler.Compiler):
    library: type[_Library] = _Program

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.noalias = self.library is _Program  # a rule may be given a record and a part of it
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class RuleCompiler(KernelCompiler):
    library = _Rule


class InlinedRuleCompiler(KernelCompiler):
    library = _InlinedRule


class QuickCache(caching.FunctionCache):
    """Loads machine code without importing all that numba can compile, which takes a third of a start."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)
