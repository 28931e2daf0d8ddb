"""The types of the functions' arguments."""

from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from typing import IO, Any, Protocol, SupportsFloat, TypeAlias


class ArrowStream(Protocol):
    """A frame or a series of pandas, Polars or PyArrow."""

    def __arrow_c_stream__(self) -> object: ...


class ArrayLike(Protocol):
    """A NumPy array, or an object that converts to one."""

    def __array__(self) -> Any: ...


StrPath: TypeAlias = str | PathLike[str]
"""The path of a file."""

Data: TypeAlias = StrPath | IO[Any] | Mapping[Any, Any] | ArrowStream | ArrayLike | Iterable[Any]
"""A path, an open file, a frame, a dict of columns, an array, a list or a result."""

Value: TypeAlias = str | SupportsFloat | date | tuple[SupportsFloat | None, SupportsFloat | None]
"""Text as the command takes it, a number, a date, or a range as a tuple of its two ends."""

Values: TypeAlias = Value | Iterable[Value] | Mapping[Any, Value | Iterable[Value]]
"""For an option that may be repeated: one value, a list, or a dict for ``NAME=VALUE`` pairs."""
