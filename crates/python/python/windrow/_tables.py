"""Frames, arrays and dicts as the columns that the extension module reads."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import WindrowError, create_error
from ._options import format_date

if TYPE_CHECKING:
    from numpy.typing import NDArray

Column: TypeAlias = "NDArray[Any] | list[Any]"
Columns: TypeAlias = "list[tuple[str, Column]]"

_MAX_EXACT_INTEGER = 2**53


def is_instance(value: object, module: str, class_name: str) -> bool:
    """``isinstance`` for a class of an optional library, which it does not import."""
    cls = getattr(sys.modules.get(module), class_name, None)
    return isinstance(cls, type) and isinstance(value, cls)


def is_frame(value: object) -> bool:
    """Whether ``value`` is a table of pandas, Polars or PyArrow."""
    classes = [
        ("pandas", "DataFrame"),
        ("polars", "DataFrame"),
        ("polars", "LazyFrame"),
        ("pyarrow", "Table"),
    ]
    return any(is_instance(value, module, class_name) for module, class_name in classes)


def is_series(value: object) -> bool:
    """Whether ``value`` is one named column of pandas or Polars."""
    return is_instance(value, "pandas", "Series") or is_instance(value, "polars", "Series")


def may_be_value_counts(data: Any) -> bool:
    """Whether ``data`` looks like the result of pandas' ``value_counts``, whose values are in its index."""
    if not is_instance(data, "pandas", "Series") or data.name not in ("count", "proportion"):
        return False
    is_sorted_by_count = data.is_monotonic_decreasing and not data.index.is_monotonic_increasing
    return data.index.name is not None or bool(is_sorted_by_count)


def create_data_error(name: str, reason: str, column: str | None = None) -> WindrowError:
    """Create an error in the input that is called ``name``."""
    return create_error("data", f"{name}: {reason}", source=name, column=column)


def extract_columns(name: str, data: Any, *, reads_index: bool) -> Columns:
    """Convert ``data`` to columns of equal length. A column without a header gets an empty one.

    With ``reads_index``, the named levels of a pandas index are columns too.
    """
    pairs = list(_list_columns(name, data))
    if reads_index and (is_instance(data, "pandas", "DataFrame") or is_instance(data, "pandas", "Series")):
        headers = {None, *(header for header, _ in pairs)}
        levels = [(index, level) for index, level in enumerate(data.index.names) if level not in headers]
        pairs[:0] = [(level, data.index.get_level_values(index)) for index, level in levels]
    columns = [(str(header), convert_column(name, str(header), values)) for header, values in pairs]
    for header, column in columns:
        if len(column) != len(columns[0][1]):
            reason = f'column "{header}" has {len(column)} values, and the first has {len(columns[0][1])}'
            raise create_data_error(name, f"{reason}; write None for a missing value", header)
    return columns


def _list_columns(name: str, data: Any) -> Iterable[tuple[Any, Any]]:
    if is_instance(data, "polars", "LazyFrame"):
        data = data.collect()
    if is_instance(data, "polars", "DataFrame"):
        return [(series.name, series) for series in data.get_columns()]
    if is_instance(data, "pyarrow", "Table"):
        return zip(data.column_names, data.columns, strict=True)
    if is_instance(data, "pandas", "DataFrame"):
        # The default headers, 0, 1, 2 and so on, name nothing.
        is_unnamed = list(data.columns) == list(range(data.shape[1]))
        return [("" if is_unnamed else header, series) for header, series in data.items()]
    if isinstance(data, Mapping):
        return data.items()
    if is_series(data):
        return [(data.name if isinstance(data.name, str) else "", data)]
    if hasattr(data, "__array__"):
        return _list_array_columns(name, data)
    if isinstance(data, Iterable) and not isinstance(data, str):
        return _list_row_columns(name, list(data))
    raise create_data_error(
        name, f"it must be a frame, an array, a list or a dict, not {type(data).__name__}"
    )


def _list_array_columns(name: str, data: Any) -> Iterable[tuple[Any, Any]]:
    import numpy as np

    array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if array.dtype.names:
        return [(field, array[field]) for field in array.dtype.names]
    if array.ndim not in (1, 2):
        raise create_data_error(name, f"an array must have 1 or 2 dimensions, not the shape {array.shape}")
    return [("", column) for column in (array.T if array.ndim == 2 else [array])]


def _list_row_columns(name: str, rows: list[Any]) -> Iterable[tuple[Any, Any]]:
    if rows and isinstance(rows[0], Mapping) and all(isinstance(row, Mapping) for row in rows):
        headers = dict.fromkeys(header for row in rows for header in row)
        return [(header, [row.get(header) for row in rows]) for header in headers]
    if not rows or not _is_sequence(rows[0]):
        return [("", rows)]
    if not all(_is_sequence(row) and len(row) == len(rows[0]) for row in rows):
        raise create_data_error(name, f"every row must have {len(rows[0])} values, as the first has")
    headers_or_blanks = getattr(rows[0], "_fields", [""] * len(rows[0]))
    return zip(headers_or_blanks, zip(*rows, strict=True), strict=True)


def _is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def convert_column(name: str, header: str, values: Any) -> Column:
    """Convert ``values`` to a float array with NaN for blanks, or to a list with None for them."""
    if is_instance(values, "polars", "Series"):
        is_exact = values.dtype.is_float() or (values.dtype.is_integer() and not values.has_nulls())
        values = values.to_numpy() if is_exact else values.to_list()
    elif is_instance(values, "pandas", "Series") or is_instance(values, "pandas", "Index"):
        # The methods of a series cost several times as much as those of its array.
        array, kind = values.values, values.dtype.kind
        if is_instance(array, "numpy", "ndarray") and kind in "fiu":
            values = array
        else:
            values = values.array.to_numpy() if kind == "f" else values.array.to_numpy(object, na_value=None)
    elif hasattr(values, "to_pylist"):
        values = values.to_pylist()
    if hasattr(values, "__array__"):
        values = _convert_array(name, header, values)
        if not isinstance(values, list):
            return values  # type: ignore[no-any-return]
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        reason = f'column "{header}" must be a list or an array, not {type(values).__name__}'
        raise create_data_error(name, reason, header)
    cells = list(values)
    return (
        cells if set(map(type, cells)) <= {float, int, str, type(None)} else list(map(_convert_cell, cells))
    )


def _convert_array(name: str, header: str, values: Any) -> Column:
    import numpy as np

    array = np.asarray(values)
    if array.ndim != 1:
        reason = f'column "{header}" must have 1 dimension, not the shape {array.shape}'
        raise create_data_error(name, reason, header)
    if np.ma.is_masked(values):
        return [None if is_masked else cell for cell, is_masked in zip(array, values.mask, strict=True)]
    if array.dtype.kind == "f":
        return np.require(array, np.float32 if array.itemsize <= 4 else np.float64, "A")
    if (
        array.dtype.kind in "iu"
        and max(-int(array.min(initial=0)), array.max(initial=0)) < _MAX_EXACT_INTEGER
    ):
        return array.astype(np.float64)
    return list(array) if array.dtype.kind in "Mm" else list(array.tolist())


def _convert_cell(cell: Any) -> Any:
    if is_instance(cell, "numpy", "datetime64"):
        cell = cell.astype("datetime64[us]").item()
    elif is_instance(cell, "numpy", "timedelta64") or isinstance(cell, complex):
        cell = str(cell)
    elif is_instance(cell, "numpy", "float32"):
        cell = float(str(cell))
    elif is_instance(cell, "numpy", "generic"):
        cell = cell.item()
    if type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return format_date(cell) if isinstance(cell, date) else cell
