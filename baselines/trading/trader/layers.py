"""A small network from a record of numbers to one number, compiled. `model.py` has the same in torch."""

import numpy as np

from hagglegym.baselines.trading.inputs import size_of
from hagglegym.envs.kit import WINDOW, Record, count_bits, dense, flags_as_bits, layout, lowest_bit, rule

NARROW = 32  # units in the second hidden layer. Each network says how `wide` its first is


def activations_layout(inputs: np.dtype, wide: int) -> np.dtype:
    """What a network keeps between calls. Its `inputs` are a record of float32, and the same bytes are `flat` too."""
    size = size_of(inputs)
    both = np.dtype(
        {"names": ["named", "flat"], "formats": [inputs, (np.float32, size)], "offsets": [0, 0]}, align=True
    )
    return layout(
        inputs=both,
        taken_in=(np.float32, size),
        changed=(np.uint8, -(-size // WINDOW) * WINDOW),
        sums=(np.float32, wide),  # of the first layer, for the inputs that were `taken_in`
        wide=(np.float32, wide),
        narrow=(np.float32, NARROW),
        output=np.float64,
        begun=np.bool_,
    )


def weights_layout(inputs: int, wide: int) -> np.dtype:
    shapes = {"first": (inputs, wide), "first_bias": wide, "second": (wide, NARROW), "second_bias": NARROW}
    return layout(**{name: (np.float32, shape) for name, shape in shapes.items()}, out=(np.float32, NARROW))


@rule
def evaluate(activations: Record, weights: Record) -> float:
    """Clear the `activations` before their first use."""
    sums = activations["sums"]
    wide = activations["wide"]
    narrow = activations["narrow"]
    if _take_in(activations, weights) or not activations["begun"]:
        for unit in range(len(wide)):
            wide[unit] = max(sums[unit] + weights["first_bias"][unit], np.float32(0))
        dense(wide, weights["second"], weights["second_bias"], narrow)
        total = sums[0] + weights["first_bias"][0]  # the first unit also goes straight out, as a linear part
        for unit in range(NARROW):
            total += max(narrow[unit], np.float32(0)) * weights["out"][unit]
        activations["output"] = total
        activations["begun"] = True
    return float(activations["output"])


@rule
def _take_in(activations: Record, weights: Record) -> bool:
    """One position differs from the last in few inputs, so only those are summed. Says whether there were any."""
    inputs = activations["inputs"]["flat"]
    taken_in = activations["taken_in"]
    changed = activations["changed"]
    for index in range(len(inputs)):
        changed[index] = inputs[index] != taken_in[index]
    any_changed = False
    for first in range(0, len(inputs), WINDOW):
        places = flags_as_bits(changed, first)
        for _ in range(count_bits(places)):
            index = first + lowest_bit(places)
            places &= places - 1
            any_changed = True
            change = inputs[index] - taken_in[index]
            taken_in[index] = inputs[index]
            for unit in range(len(activations["sums"])):
                activations["sums"][unit] += change * weights["first"][index, unit]
    return any_changed
