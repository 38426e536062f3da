"""A digest of all that compiling a function bakes in. Numba's own cache notices edits to one file only."""

import hashlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core.typing.templates import builtin_registry

from hagglegym.envs.compiled.rules import LINKED

LIBRARIES = ("builtins", "math", "numba", "numpy")  # their versions stand for their code


def digest(function: FunctionType, signature: Any) -> str:
    """It covers the processor too: numba's index of one function is not safe for two kinds of machine to fill."""
    config = numba.config
    machine = (
        binding.get_host_cpu_name(),
        binding.get_host_cpu_features().flatten(),
        config.CPU_NAME,
        config.CPU_FEATURES,
    )
    setup = signature, machine, config.BOUNDSCHECK, LINKED, numba.__version__, np.__version__
    own_code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    total = hashlib.sha256()
    for part in itertools.chain(own_code, [repr(setup)], _Walk().parts(function, ())):
        data = part if isinstance(part, bytes) else part.encode(errors="backslashreplace")
        total.update(b"%d:%b" % (len(data), data))
    return total.hexdigest()[:20]


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[Any, int] = {}
        self._overloads: dict[int, list[Any]] = {}  # by the identity of the function that they stand in for
        for function, kind in builtin_registry.globals:
            forms = (getattr(template, "_overload_func", None) for template in getattr(kind, "templates", ()))
            self._overloads.setdefault(id(function), []).extend(form for form in forms if not _is_ours(form))

    def parts(self, value: Any, names: tuple[str, ...]) -> Iterator[bytes | str]:
        """`names` are those that the code which uses `value` mentions, and so all that it can take from a module."""
        yield type(value).__qualname__
        if isinstance(value, tuple):
            yield repr((len(value), getattr(value, "_fields", ())))
            for item in value:
                yield from self.parts(item, names)
        elif isinstance(value, np.ndarray | np.generic):
            yield from (repr((value.dtype, value.shape)), value.tobytes())
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_exceptiontable)
            yield repr((value.co_names, value.co_varnames, value.co_freevars, value.co_argcount))
            yield from self.parts(value.co_consts, names)
        elif not (callable(value) or isinstance(value, ModuleType)):
            yield repr(value)
        elif (key := (id(value), names if isinstance(value, ModuleType) else ())) in self._seen:
            yield str(self._seen[key])
        else:
            self._seen[key] = len(self._seen)
            yield from self._code(value, names)

    def _code(self, value: Any, names: tuple[str, ...]) -> Iterator[bytes | str]:
        if isinstance(value, ModuleType):
            yield value.__name__
            if value.__name__.partition(".")[0] not in LIBRARIES:
                yield from self.parts(tuple(vars(value).get(name) for name in names), names)
        elif isinstance(value, FunctionType):
            yield f"{value.__module__}.{value.__qualname__}"  # numba imports the module when it loads cached code
            if str(value.__module__).partition(".")[0] not in LIBRARIES and not _is_ours(value):
                names = _names_in(value.__code__)
                used = tuple(value.__globals__.get(name) for name in names)
                enclosed = tuple(cell.cell_contents for cell in value.__closure__ or ())
                overloads = tuple(self._overloads.get(id(value), ()))
                yield from self.parts((value.__code__, value.__defaults__, used, enclosed, overloads), names)
        elif jitted := getattr(value, "class_type", None):  # a @jitclass
            yield repr(jitted.struct)
            getters = (method for pair in jitted.jit_props.values() for method in pair.values())
            yield from self.parts((*jitted.jit_methods.values(), *jitted.jit_static_methods.values(), *getters), names)
        elif isinstance(value, type):
            yield repr([value, *(getattr(value, part, None) for part in ("__members__", "_fields", "_field_defaults"))])
        elif hasattr(value, "__wrapped__"):  # by @njit, @vectorize, @guvectorize, @cfunc or @intrinsic
            fixed_types = getattr(value, "types", None) if getattr(value, "_frozen", False) else None
            yield repr((getattr(value, "targetoptions", None), getattr(value, "locals", None), fixed_types))
            yield from self.parts(value.__wrapped__, names)
        else:
            yield repr(value)


def _is_ours(function: Any) -> bool:
    """Whether it is in this folder, whose files are in the digest whole."""
    return function is None or str(function.__module__).startswith(f"{__package__}.")


def _names_in(code: CodeType) -> tuple[str, ...]:
    nested = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return tuple(itertools.chain(code.co_names, *nested))
