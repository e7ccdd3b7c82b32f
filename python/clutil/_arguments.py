"""What a kernel is given, and what it does with it."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from ._buffer import Buffer
from ._library import Array, address, lib

Operator = Literal["sum", "product", "min", "max", "and", "or", "xor"]


@dataclass(frozen=True)
class Argument:
    """What read, overwrite, rows, reduce, local and value return."""

    _kind: int
    _member: str  # of clutil_arg's union
    _contents: Any
    _needs: object = None  # what the contents point to

    def _as_initializer(self) -> tuple[int, dict[str, Any]]:
        return self._kind, {self._member: self._contents}


Operand = Argument | Buffer | int | float | np.generic | None


def to_argument(operand: Operand) -> Argument:
    match operand:
        case Argument():
            return operand
        case Buffer():
            return Argument(lib.CLUTIL_ARG_BUFFER, "access", {"buffer": operand._handle}, operand)
        case int() | np.integer() | np.bool_() if operand < 0:
            return Argument(lib.CLUTIL_ARG_SIGNED, "signed_integer", int(operand))
        case int() | np.integer() | np.bool_():
            return Argument(lib.CLUTIL_ARG_UNSIGNED, "unsigned_integer", int(operand))
        case float() | np.floating():
            return Argument(lib.CLUTIL_ARG_REAL, "real", float(operand))
        case None:
            return Argument(lib.CLUTIL_ARG_NO_BUFFER, "unsigned_integer", 0)
    raise TypeError(
        f"a kernel cannot take {type(operand).__name__}: use clutil.Buffer.from_host for an array, "
        "and clutil.value for a vector or a struct"
    )


def _in_mode(operand: Buffer | Argument, mode: int) -> Argument:
    argument = to_argument(operand)
    if not isinstance(argument._needs, Buffer):
        raise TypeError("only a buffer or its rows can be read or overwritten")
    return replace(argument, _contents=argument._contents | {"mode": mode})


def read(operand: Buffer | Argument) -> Argument:
    """A buffer, or its rows, that the kernel only reads. A const parameter says the same."""
    return _in_mode(operand, lib.CLUTIL_ACCESS_READ)


def overwrite(operand: Buffer | Argument) -> Argument:
    """A buffer, or its rows, whose every element the kernel writes without reading."""
    return _in_mode(operand, lib.CLUTIL_ACCESS_OVERWRITE)


def _split(kind: int, buffer: Buffer, by: dict[str, object]) -> Argument:
    contents = {"buffer": buffer._handle, "size": buffer.nbytes, "by": by}
    return Argument(kind, "split", contents, buffer)


def _check_buffer(buffer: Buffer, function: str) -> None:
    if not isinstance(buffer, Buffer):
        raise TypeError(f"{function} takes a Buffer, not {type(buffer).__name__}")


def rows(buffer: Buffer, *, halo: int = 0, periodic: bool = False) -> Argument:
    """Work-item i of the grid's last dimension touches only buffer[i - halo : i + halo + 1].

    If `periodic`, the last row is next to the first.
    """
    _check_buffer(buffer, "rows")
    if halo < 0:
        raise ValueError(f"halo is {halo}, but cannot be negative")
    kind = lib.CLUTIL_ARG_PERIODIC_ROWS if periodic else lib.CLUTIL_ARG_ROWS
    return _split(kind, buffer, {"rows": (buffer._row_bytes, halo)})


def reduce(buffer: Buffer, operator: Operator) -> Argument:
    """The kernel only combines values into the buffer's elements, with atomics."""
    _check_buffer(buffer, "reduce")
    if operator not in get_args(Operator):
        raise ValueError(f"operator is {operator!r}, not one of {get_args(Operator)}")
    reduction = getattr(lib, f"CLUTIL_{operator.upper()}")
    return _split(lib.CLUTIL_ARG_REDUCTION, buffer, {"reduction": reduction})


def local(nbytes: int) -> Argument:
    """Local memory for each work-group."""
    return Argument(lib.CLUTIL_ARG_LOCAL, "bytes", {"size": nbytes})


def value(data: Array | np.generic) -> Argument:
    """A vector or a struct, given as the bytes of an array or a NumPy scalar."""
    copy = np.array(data, order="C")
    return Argument(lib.CLUTIL_ARG_VALUE, "bytes", (address(copy), copy.nbytes), copy)
