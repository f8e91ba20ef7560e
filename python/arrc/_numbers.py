"""Python's numbers and anyone's arrays, as the scalars and arrays that a parameter wants.

No conversion changes a value, with one exception. A Python float has no width of its own, so it is rounded as a
literal in the source would be, unless that makes it infinite or zero.
"""

import math
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._types import DTYPES, Plain, Type

_RANGES = {name: (int(np.iinfo(own).min), int(np.iinfo(own).max)) for name, own in DTYPES.items() if own.kind in "iu"}
_RANGES["bool"] = (0, 1)
_NORMAL = {
    name: (float(np.finfo(own).tiny), float(np.finfo(own).max)) for name, own in DTYPES.items() if own.kind == "f"
}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}


class Mismatch(Exception):
    """Something came where a type was wanted. On its way out it gathers the `path` to that place."""

    def __init__(self, wanted: Type, came: str) -> None:
        super().__init__(wanted, came)
        self.wanted = wanted
        self.came = came
        self.path = ""


def describe(value: object) -> str:
    """What came, for a message."""
    shape, dtype = getattr(value, "shape", None), getattr(value, "dtype", None)
    if isinstance(shape, tuple) and dtype is not None and not isinstance(value, np.generic):
        element = _NAMES.get(dtype, dtype) if isinstance(dtype, np.dtype) else dtype
        return f"an array of {element} with the shape {tuple(shape)}"
    return "None" if value is None else f"the {type(value).__name__} {reprlib.repr(value)}"


def number(ty: Plain, value: int | float) -> int | float:
    """A Python number that the element type holds."""
    if not ty.is_float:
        least, most = _RANGES[ty.name]
        if least <= value <= most and value == int(value):
            return int(value)
    elif isinstance(value, float):
        least_normal, greatest = _NORMAL[ty.name]
        if least_normal <= abs(value) <= greatest or value == 0 or not math.isfinite(value):
            return value
        with np.errstate(all="ignore"):
            if 0 < abs(ty.dtype.type(value)) < math.inf:
                return value
    elif abs(value) <= _NORMAL[ty.name][1] and float(ty.dtype.type(value)) == value:
        return float(value)
    # Python refuses to print a very long integer.
    shown = "a vast integer" if isinstance(value, int) and value.bit_length() > 256 else repr(value)
    raise Mismatch(ty, f"{shown}, which {ty.name} cannot hold")


def convert(ty: Plain, value: Any) -> Any:
    """A number, or an aligned array of just this type. It is the same memory if it can be.

    An empty list may give fewer dimensions than the type has.
    """
    if type(value) is np.ndarray:
        if value.dtype == ty.dtype and value.ndim == ty.rank and value.flags.aligned:
            return value if ty.rank else value[()]
    elif isinstance(value, (float, int)):
        if ty.rank:
            raise Mismatch(ty, describe(value))
        return number(ty, value)
    elif isinstance(value, (list, tuple, range)):
        return _from_list(ty, value)
    array = as_array(ty, value)
    if array.ndim != ty.rank:
        raise Mismatch(ty, describe(value))
    array = _cast(ty, array)
    return array if ty.rank else array[()]


def as_array(ty: Type, value: Any) -> NDArray[Any]:
    """A NumPy array of real numbers over the same memory, by whichever protocol the value has."""
    if isinstance(value, str) and isinstance(ty, Plain) and (ty.name, ty.rank) == ("u8", 1):
        value = value.encode()
    if type(value).__name__ == "MaskedArray" and np.ma.is_masked(value):  # type: ignore[no-untyped-call, unused-ignore]
        raise Mismatch(ty, "an array with masked elements. Fill them first")
    if getattr(value, "requires_grad", False):
        raise Mismatch(ty, "a tensor that requires a gradient. Detach it, or call through `arrc.torch.function`")
    try:
        array = _exported(value)
    except Exception as error:
        hint = ". Call through `arrc.jax.function`" if "Tracer" in type(value).__name__ else ""
        reason = str(error).partition("\n")[0].rstrip(".")
        raise Mismatch(ty, f"{describe(value)}, which NumPy cannot read ({reason}){hint}") from None
    if array.dtype.kind not in "biuf":
        # Such as bfloat16, which other packages add to NumPy.
        if array.dtype.kind == "V" and np.can_cast(array.dtype, np.float32):
            return array.astype(np.float32)
        raise Mismatch(ty, describe(value))
    return array


def _exported(value: Any) -> NDArray[Any]:
    if isinstance(value, bytes):
        return np.frombuffer(value, np.uint8)
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return np.asarray(value)


def _cast(ty: Plain, array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype == ty.dtype:
        return array if array.flags.aligned else array.copy()
    with np.errstate(all="ignore"):
        cast = array.astype(ty.dtype, order="C")
        # NumPy calls the cast from a 64-bit integer to f64 safe.
        if np.can_cast(array.dtype, ty.dtype) and not (array.dtype.kind in "iu" and array.itemsize == 8):
            return cast
        is_same = (cast.astype(array.dtype) == array) & (cast == array)
        if array.dtype.kind == "f" and ty.is_float:
            is_same |= np.isnan(array)
        # The greatest 64-bit integers become floats that are past their range, and some processors clamp those.
        for floats, whole in [(array, cast), (cast, array)]:
            if floats.dtype.kind == "f" and whole.dtype.kind in "iu":
                is_same &= floats.astype(np.float64) < float(np.iinfo(whole.dtype).max + 1)
    if not is_same.all():
        changed = array[~is_same].flat[0]
        came = f"{describe(array)} that has {changed}" if array.ndim else f"the {array.dtype} {changed}"
        hint = f". To round it, use `.astype(np.{ty.dtype})`" if ty.is_float else ""
        raise Mismatch(ty, f"{came}, which {ty.name} cannot hold{hint}")
    return cast


def _from_list(ty: Plain, value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        raise Mismatch(ty, f"{describe(value)}, which is no regular array of numbers") from None
    if not (array.ndim == ty.rank or (array.size == 0 and array.ndim < ty.rank)) or array.dtype.kind not in "biufO":
        raise Mismatch(ty, describe(value))
    if array.dtype.kind == "f" and ty.is_float:
        # In this range every integer is exact, and every float stays finite and keeps from zero.
        sizes = np.abs(array[np.isfinite(array) & (array != 0)])
        if ((_NORMAL[ty.name][0] <= sizes) & (sizes <= 2.0 ** np.finfo(ty.dtype).nmant)).all():
            return array.astype(ty.dtype)
    elif array.dtype.kind in "biu":
        return _cast(ty, array)
    # NumPy may have rounded integers to put them beside floats, so each number is taken by itself.
    numbers = []
    for own in np.array(value, dtype=object).flat:
        if not isinstance(own, (float, int, np.integer, np.floating, np.bool_)):
            raise Mismatch(ty, f"a {type(value).__name__} that has {describe(own)}")
        numbers.append(number(ty, own.item() if isinstance(own, np.generic) else own))
    return np.array(numbers, ty.dtype).reshape(array.shape)
