"""Everything that touches numba: marking rules, compiling them, and caching the result safely."""

import contextlib
import functools
import gc
import hashlib
import importlib.util
import itertools
import pickle
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import bytecode, caching, cgutils, event
from numba.core.runtime import rtsys
from numba.extending import intrinsic, overload, register_jitable

from hagglegym.envs.records import Array, Record

F = TypeVar("F", bound=Callable[..., Any])
CompileError = numba.core.errors.NumbaError

_compiling = threading.RLock()
_ready: dict[Any, Any] = {}


def rule(function: F) -> F:
    """Let compiled code call this function. It stays an ordinary Python function too."""
    register_jitable(error_model="numpy")(function)
    return function


def inlined_rule(function: F) -> F:
    """A rule that is copied into each caller. For those that run in every step, and that few places call."""
    register_jitable(error_model="numpy", forceinline=True)(function)
    return function


def jit_enabled() -> bool:
    return not numba.config.DISABLE_JIT


def specialise(module_name: str, **namespaces: dict[str, Any]) -> Any:
    """A private copy of a module, with each keyword bound as a global namespace.

    Numba resolves globals while compiling, so the copy calls those functions directly and inlines them.
    """
    spec = importlib.util.find_spec(module_name)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for name, members in namespaces.items():
        namespace = ModuleType(name)
        vars(namespace).update(members)
        setattr(module, name, namespace)
    return module


def compile_for(function: F, *arguments: Any) -> F:
    """`function` compiled, or loaded from the disk cache, for arguments of these types."""
    kinds = [(a.dtype, a.ndim, a.flags.c_contiguous) if isinstance(a, np.ndarray) else type(a) for a in arguments]
    if (key := (function, *kinds)) not in _ready:  # describing a record to numba takes milliseconds
        with _compiling:
            _ready[key] = _compile(function, tuple(numba.typeof(argument) for argument in arguments))
    return _ready[key]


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
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(twin)
    with contextlib.suppress(RuntimeError):  # no writable cache folder
        dispatcher._cache = _QuickCache(twin)
    # Symbols are numbered by this counter. Code cached by two processes must not share a symbol,
    # or the linker would run one record layout's rules on another's.
    bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(56))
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
    digest = hashlib.sha256(Path(__file__).read_bytes())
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


def borrow(array: Array) -> Array:
    """The same array, untracked. Tracking costs an atomic operation whenever a row is passed on."""
    return array


@overload(borrow)
def _compiled_borrow(array):  # type: ignore[no-untyped-def]
    return lambda array: _without_owner(array)


@intrinsic
def _without_owner(_typing: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        view.meminfo = cgutils.get_null_value(view.meminfo.type)
        return view._getvalue()

    return array(array), generate


def clear(record: Record) -> None:
    """Set every field of a record to zero."""
    zeros = np.zeros(1, record.dtype)[0]
    for name in record.dtype.names:
        record[name] = zeros[name]


@overload(clear)
def _compiled_clear(record):  # type: ignore[no-untyped-def]
    return lambda record: _zero_bytes(record)


@intrinsic
def _zero_bytes(_typing: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        cgutils.memset(builder, values[0], context.get_constant(numba.intp, record.size), 0)
        return context.get_dummy_value()

    return numba.none(record), generate


def count_bits(bits: int) -> int:
    """Of a signed 64-bit word."""
    return (int(bits) % 2**64).bit_count()


def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set. There must be one."""
    return (int(bits) & -int(bits)).bit_length() - 1


@overload(count_bits)
def _compiled_count_bits(bits):  # type: ignore[no-untyped-def]
    return lambda bits: _population(bits)


@overload(lowest_bit)
def _compiled_lowest_bit(bits):  # type: ignore[no-untyped-def]
    return lambda bits: _population(~bits & (bits - 1))  # LLVM makes one instruction of this


@intrinsic
def _population(_typing: Any, bits: Any) -> Any:
    return numba.int64(numba.int64), lambda _context, builder, _signature, values: builder.ctpop(values[0])


WINDOW = 64


def flags_as_bits(flags: Array, first: int) -> int:
    """Which of the `WINDOW` one-byte flags from `first` on are set, as a signed word. All of them must exist."""
    return int(np.packbits(flags[first : first + WINDOW], bitorder="little").view("<i8")[0])


@overload(flags_as_bits)
def _compiled_flags_as_bits(flags, first):  # type: ignore[no-untyped-def]
    return lambda flags, first: _nonzero_bytes(flags, first)


@intrinsic
def _nonzero_bytes(_typing: Any, flags: Any, first: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), WINDOW)
        address = builder.gep(context.make_array(flags)(context, builder, values[0]).data, [values[1]])
        window = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", window, vector(None)), ir.IntType(WINDOW))

    return numba.int64(flags, numba.int64), generate


def handle_for(function: Callable[..., int], arguments: tuple[Any, ...]) -> Any:
    """A rule as a value, for `call_handle` to call with arguments of exactly these types.

    Every caller of a rule compiles all that the rule reaches once more. A caller of its handle does not.
    """
    return function


def call_handle(handle: Any, arguments: tuple[Any, ...]) -> int:
    return int(handle(*arguments))


@overload(handle_for)
def _compiled_handle_for(function, arguments):  # type: ignore[no-untyped-def]
    return lambda function, arguments: _entry_of(function, arguments)


@overload(call_handle)
def _compiled_call_handle(handle, arguments):  # type: ignore[no-untyped-def]
    return lambda handle, arguments: _call_entry(handle, arguments)


@intrinsic
def _entry_of(typing: Any, function: Any, arguments: Any) -> Any:
    call = function.get_call_type(typing, tuple(arguments), {})

    def generate(context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        convention = context.call_conv
        entry = ir.Function(builder.module, convention.get_function_type(numba.int64, call.args), "entry")
        entry.linkage = "internal"
        inside = ir.IRBuilder(entry.append_basic_block())
        result = context.get_function(function, call)(inside, convention.decode_arguments(inside, call.args, entry))
        convention.return_value(inside, context.cast(inside, result, call.return_type, numba.int64))
        return builder.ptrtoint(entry, ir.IntType(64))

    return numba.int64(function, arguments), generate


@intrinsic
def _call_entry(_typing: Any, handle: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return _call_at(context, builder, values[0], list(arguments), cgutils.unpack_tuple(builder, values[1]))

    return numba.int64(handle, arguments), generate


def _call_at(context: Any, builder: Any, address: Any, kinds: list[Any], values: list[Any]) -> Any:
    prototype = context.call_conv.get_function_type(numba.int64, kinds)
    target = builder.inttoptr(address, prototype.as_pointer())
    status, result = context.call_conv.call_function(builder, target, numba.int64, kinds, values)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return result


def call_script(script: Any, state: Record, config: Record, seat: Record, memory: Array) -> int:
    """Ask a scripted seat for its action.

    Compiled kernels are given `script` as the addresses of its code and options. So a kernel is compiled
    once, whoever sits at the table, and each script only when it is first seated.
    """
    notes = memory.view(np.uint8)[: script.memory.itemsize].view(script.memory)
    return int(script.act(state, config, seat, script.options[0], notes[0]))


@overload(call_script)
def _compiled_call_script(script, state, config, seat, memory):  # type: ignore[no-untyped-def]
    def call(script, state, config, seat, memory):  # type: ignore[no-untyped-def]
        return _call_address(script["code"], state, config, seat, script["options"], memory.ctypes.data)

    return call


@intrinsic
def _call_address(_typing: Any, code: Any, state: Any, config: Any, seat: Any, options: Any, memory: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        records = [builder.bitcast(value, pointer) for value in values[1:4]]
        records += [builder.inttoptr(value, pointer) for value in values[4:]]
        return _call_at(context, builder, values[0], [numba.types.voidptr] * len(records), records)

    return numba.int64(code, state, config, seat, options, memory), generate
