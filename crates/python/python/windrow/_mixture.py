"""The result of ``mixture``, which can score new rows."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ._records import Group, Parameter, Summary
from ._result import Result
from ._tables import create_data_error, extract_columns
from ._types import Data
from ._windrow import Model

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_INPUT_NAME = "<data>"


class Predictions(NamedTuple):
    """What a mixture says about each of some rows. Extra zeros, if the model has them, follow the groups."""

    labels: "NDArray[np.int64]"
    """The index from 0 of the most probable group, or -1 for an empty or impossible row."""
    probabilities: "NDArray[np.float64]"
    """The probability of each group, by row and group."""
    log_densities: "NDArray[np.float64]"
    """The log of the posterior predictive density, or of the probability for counts."""
    outliers: "NDArray[np.bool_]"
    """Whether the row is unlike every group."""


class MixtureResult(Result):
    """The groups in the data, and the model that describes them."""

    groups: list[Group]
    group_probabilities: dict[str, float]
    boundaries: list[Summary]
    variables: list[str]
    family: str
    components: int
    parameters: dict[str, Parameter]
    log_likelihood: float
    converged: bool
    chains: int
    level: float

    def predict(self, data: Data) -> Predictions:
        """Score every row of a frame, a dict or an array of numbers, in order.

        Named columns are matched by header, and those of an array by position. ``windrow.predict`` scores
        files, and rows with bounds, exposures or trials.
        """
        import numpy as np

        is_matrix = type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind == "f"
        return Predictions(**self._score_rows(data if is_matrix else self._stack_columns(data)))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_model": self._model}

    @cached_property
    def _model(self) -> Model:
        model = self._response.get_model()
        assert model is not None
        return model

    @cached_property
    def _headers(self) -> list[str]:
        """The columns that were fitted, with any that the model left out."""
        headers = [column.header for column in self["columns"] if column.role == "value"]
        return headers if self.variables else self._model.list_columns()

    def _stack_columns(self, data: Any) -> "NDArray[Any]":
        import numpy as np

        columns = extract_columns(_INPUT_NAME, data, reads_index=False)
        is_unnamed = bool(columns) and all(header == "" for header, _ in columns)
        has_default_header = len(columns) == 1 and "value" in (columns[0][0], *self._headers)
        if not (is_unnamed or has_default_header):
            by_header = {header.strip(): values for header, values in columns}
            for header in self._headers:
                if header not in by_header:
                    raise create_data_error(_INPUT_NAME, f'it has no column "{header}"', header)
            columns = [(header, by_header[header]) for header in self._headers]
        arrays = []
        for header, values in columns:
            try:
                arrays.append(np.array(values, dtype=np.float64) if isinstance(values, list) else values)
            except (TypeError, ValueError) as cause:
                raise create_data_error(
                    _INPUT_NAME, f'column "{header}" must hold numbers', header
                ) from cause
        return np.column_stack(arrays)

    def _score_rows(self, rows: Any, adds_moments: bool = False) -> dict[str, "NDArray[Any]"]:
        import numpy as np

        if rows.shape[1] != len(self._headers):
            raise create_data_error(
                _INPUT_NAME, f"it has {rows.shape[1]} columns, and the fit had {self._headers}"
            )
        column_indices = [self._headers.index(header) for header in self._model.list_columns()]
        return self._model.predict(np.require(rows, np.float64, ["C", "A"]), column_indices, adds_moments)

    def _encode(self) -> bytes:
        return self._model.encode()

    def _list_summary_rows(self) -> Sequence[Mapping[str, Any]]:
        rows = []
        for number, group in enumerate(self.groups, 1):
            for quantity in ("share", "mean", "sd"):
                is_by_column = self.variables and quantity != "share"
                for column, summary in group[quantity].items() if is_by_column else [("", group[quantity])]:
                    labels = {"column": column} if self.variables else {}
                    rows.append({"group": number, "quantity": quantity, **labels, **summary})
        return rows

    def _get_axis_names(self, variable: str) -> Sequence[str]:
        return ["group", "column"] if self.variables else ["component"]
