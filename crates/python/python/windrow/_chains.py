"""Draws by chain: from arrays and ArviZ's objects to columns, and from arrays to ArviZ's objects."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._errors import import_optional
from ._tables import Columns, create_data_error, is_frame, is_instance

if TYPE_CHECKING:
    from numpy.typing import NDArray

CHAIN_HEADER = ".chain"
_INDEXED_NAME = re.compile(r"([^\[]+)\[(.*)\]", re.DOTALL)

# A name, an array by chain, draw and further axes, and the labels along each further axis.
Variable = tuple[str, Any, Sequence[Iterable[Any]] | None]


def extract_chains(name: str, data: Any) -> Columns | None:
    """Convert draws by chain to a column for each scalar. Returns None if ``data`` is a table already."""
    import numpy as np

    variables = _list_variables(name, data)
    if variables is None:
        return None
    columns: Columns = []
    shape = None
    for variable, values, labels in variables:
        try:
            array = np.atleast_2d(np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan))
        except (TypeError, ValueError) as cause:
            reason = f'"{variable}" must be an array of numbers, with chains of equal length'
            raise create_data_error(name, reason, variable) from cause
        shape = shape or array.shape[:2]
        # Without named axes, more chains than draws means that the axes are in another order.
        if array.shape[:2] != shape or (labels is None and shape[0] > shape[1]):
            reason = f'"{variable}" has the shape {np.shape(values)}; every array must be (chain, draw, ...)'
            raise create_data_error(
                name, f"{reason}, with the same chains and more draws than chains", variable
            )
        flat = array.reshape(math.prod(shape), math.prod(array.shape[2:]))
        indices = itertools.product(*(labels or map(range, array.shape[2:])))
        for index, column in zip(indices, flat.T, strict=True):
            columns.append((f"{variable}[{','.join(map(str, index))}]" if index else variable, column))
    if shape is None:
        raise create_data_error(name, "it has no variables")
    return [(CHAIN_HEADER, np.repeat(np.arange(1.0, shape[0] + 1), shape[1])), *columns]


def _list_variables(name: str, data: Any) -> list[Variable] | None:
    import numpy as np

    if is_instance(data, "xarray", "DataArray"):
        data = data.to_dataset(name=data.name or "x")
    if is_instance(data, "xarray", "Dataset"):
        return _list_dataset_variables(name, data)
    if is_instance(data, "xarray", "DataTree") or type(data).__name__ == "InferenceData":
        if "posterior" not in data and not getattr(data, "data_vars", None):
            raise create_data_error(name, "it has no posterior group; give the group to diagnose")
        variables = _list_dataset_variables(name, data["posterior"] if "posterior" in data else data)
        if "sample_stats" in data and "diverging" in data["sample_stats"]:
            variables.append(("diverging", data["sample_stats"]["diverging"].transpose("chain", "draw"), []))
        return variables
    if isinstance(data, Mapping):
        is_table = all(not any(map(np.ndim, itertools.islice(values, 1))) for values in _list_iterables(data))
        return None if is_table else [(str(variable), values, None) for variable, values in data.items()]
    if is_frame(data) or getattr(getattr(data, "dtype", None), "names", None):
        return None
    return [("x", data, None)]


def _list_iterables(data: Mapping[Any, Any]) -> list[Any]:
    iterables = [values for values in data.values() if isinstance(values, Iterable)]
    return [values for values in iterables if getattr(values, "ndim", None) != 0]


def _list_dataset_variables(name: str, dataset: Any) -> list[Variable]:
    variables: list[Variable] = []
    for variable, array in dataset.data_vars.items():
        if not {"chain", "draw"} <= set(array.dims):
            reason = f'"{variable}" must have the dimensions chain and draw, not {array.dims}'
            raise create_data_error(name, reason, str(variable))
        array = array.transpose("chain", "draw", ...)
        variables.append((str(variable), array.values, [array[axis].values for axis in array.dims[2:]]))
    return variables


def build_inference_data(
    draws: Mapping[str, NDArray[Any]], get_axis_names: Callable[[str], Sequence[str]]
) -> Any:
    """Build ArviZ's object from scalars such as ``mean[1]``, which join into arrays such as ``mean``.

    ``get_axis_names`` gives the names of an array's axes, after chain and draw.
    """
    arviz = import_optional("arviz", "to_arviz()")
    import numpy as np
    import xarray

    members: dict[str, dict[tuple[str, ...], str]] = {}
    for name in draws:
        match = _INDEXED_NAME.fullmatch(name)
        base = match[1] if match and match[1] not in draws else name
        max_splits = len(get_axis_names(base)) - 1
        members.setdefault(base, {})[
            tuple(match[2].split(",", max_splits)) if match and base != name else ()
        ] = name

    arrays = []
    for base, names in members.items():
        axes = [list(dict.fromkeys(labels)) for labels in zip(*names, strict=False)]
        indices = list(itertools.product(*axes))
        if set(indices) != set(names):
            arrays += [
                xarray.DataArray(np.atleast_2d(draws[name]), dims=["chain", "draw"], name=name)
                for name in names.values()
            ]
            continue
        stacked = np.stack([np.atleast_2d(draws[names[index]]) for index in indices], axis=-1)
        axis_names = [*get_axis_names(base), *(f"{base}_dim_{axis}" for axis in range(len(axes)))]
        coordinates = dict(zip(axis_names, map(_parse_labels, axes), strict=False))
        values = stacked.reshape(*stacked.shape[:2], *map(len, axes))
        arrays.append(xarray.DataArray(values, coordinates, ["chain", "draw", *coordinates], base))
    posterior = xarray.merge(arrays, join="outer")
    posterior = posterior.assign_coords(
        {axis: np.arange(posterior.sizes[axis]) for axis in ("chain", "draw")}
    )
    posterior.attrs["inference_library"] = "windrow"
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(posterior=posterior)
    return xarray.DataTree.from_dict({"posterior": posterior})


def _parse_labels(labels: list[str]) -> list[int] | list[str]:
    is_integer = all(label.isdecimal() and label == str(int(label)) for label in labels)
    return list(map(int, labels)) if is_integer else labels
