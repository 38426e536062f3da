"""Everything that touches numba."""

from hagglegym.envs.compiled.cache import (
    CompileError,
    address_of,
    compile_for,
    jit_enabled,
    run_compiled,
    script_address,
    specialise,
    unchecked,
)
from hagglegym.envs.compiled.intrinsics import (
    WINDOW,
    borrow,
    call_kernel,
    call_script,
    clear,
    count_bits,
    dense,
    fill_where,
    flags_as_bits,
    lowest_bit,
)
from hagglegym.envs.compiled.matmul import LANES, Matrix, add_scaled, multiply_add
from hagglegym.envs.compiled.rules import inlined_rule, rule

__all__ = [
    "LANES", "WINDOW", "CompileError", "Matrix", "add_scaled", "address_of", "borrow", "call_kernel", "call_script",
    "clear", "compile_for", "count_bits", "dense", "fill_where", "flags_as_bits", "inlined_rule", "jit_enabled",
    "lowest_bit", "multiply_add", "rule", "run_compiled", "script_address", "specialise", "unchecked",
]  # fmt: skip
