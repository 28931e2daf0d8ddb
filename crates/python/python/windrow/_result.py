"""What every result can do."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._chains import CHAIN_HEADER, build_inference_data
from ._errors import emit_warnings, import_optional
from ._records import Record, WarningRecord
from ._types import StrPath
from ._windrow import Response

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np
    import pandas
    import polars
    from numpy.typing import NDArray


def encode_json(value: Any) -> bytes:
    """The bytes of a JSON file with ``value``."""
    import json

    return json.dumps(value).encode()


class Chart:
    """A chart of a report, which a notebook displays."""

    def __init__(self, description: str, svg: str) -> None:
        self.description = description
        self.svg = svg

    def __repr__(self) -> str:
        return f"Chart({self.description!r})"

    def _repr_svg_(self) -> str:
        return self.svg


class Result(Record):
    """The result of an analysis. Its attributes are the keys of the command's JSON.

    Its ``repr`` is the command's text, and a notebook displays its report. After pickling it has its figures,
    text and draws, but no report.
    """

    warnings: list[WarningRecord]

    def __init__(self, response: Response) -> None:
        self._live_response: Response | None = response

    @property
    def _response(self) -> Response:
        if self._live_response is None:
            raise RuntimeError("a result that was pickled or copied has no report; run the analysis again")
        return self._live_response

    @cached_property
    def _fields(self) -> dict[str, Any]:  # type: ignore[override]
        return self._response.to_dict()

    @cached_property
    def _text(self) -> str:
        return self._response.format_text().rstrip()

    @cached_property
    def draws(self) -> dict[str, NDArray[np.float64]]:
        """The draws of each quantity: by chain and draw for Markov chains, and otherwise by draw."""
        return self._response.copy_draws()

    @cached_property
    def tables(self) -> dict[str, dict[str, NDArray[np.float64] | list[str]]]:
        """The columns of each table of the report, unrounded."""
        return self._response.build_tables()

    @cached_property
    def charts(self) -> dict[str, Chart]:
        """The charts of the report."""
        return {name: Chart(description, svg) for name, description, svg in self._response.render_charts()}

    def to_dict(self) -> dict[str, Any]:
        """Return what the command prints with ``--json``."""
        return self._live_response.to_dict() if self._live_response else copy.deepcopy(self._fields)

    def to_pandas(self, table: str = "summary") -> pandas.DataFrame:
        """Return ``table`` as a pandas frame: ``"summary"``, ``"draws"`` or a key of ``tables``."""
        frame: pandas.DataFrame = import_optional("pandas", "to_pandas()").DataFrame(self._get_columns(table))
        return frame

    def to_polars(self, table: str = "summary") -> polars.DataFrame:
        """Return ``table`` as a Polars frame: ``"summary"``, ``"draws"`` or a key of ``tables``."""
        library = import_optional("polars", "to_polars()")
        frame: polars.DataFrame = library.DataFrame(self._get_columns(table), strict=False, nan_to_null=True)
        return frame

    def to_arviz(self) -> Any:
        """Return the draws as the posterior of a ``DataTree``, or of an ``InferenceData`` before ArviZ 1.

        Independent draws form one chain.
        """
        return build_inference_data(self._get_arviz_draws(), self._get_axis_names)

    def save_report(self, directory: StrPath, *, png: bool = False, parquet: bool = False) -> Path:
        """Write the report in ``directory``, as ``--report`` does, and return the path of its page.

        ``png`` adds each chart as PNG, and ``parquet`` adds each table as Parquet.
        """
        page, warnings = self._response.save_report(os.path.expanduser(directory), png, parquet)
        emit_warnings(warnings)
        return page

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str | None:
        return self._live_response.render_html() if self._live_response else None

    def __getstate__(self) -> dict[str, Any]:
        state = {"_live_response": None, "_fields": self._fields, "_text": self._text, "draws": self.draws}
        return vars(self) | state

    def _encode(self) -> bytes:
        """The file that stands for this result when it is the input of another analysis."""
        return encode_json(self._fields)

    def _list_summary_rows(self) -> Sequence[Mapping[str, Any]]:
        raise KeyError(f"this result has no summary table; choose one of {list(self.tables)}")

    def _get_columns(self, table: str) -> Mapping[str, Any]:
        if table == "draws":
            return self._get_draw_columns()
        if table == "summary":
            rows = self._list_summary_rows()
            return {key: [row.get(key) for row in rows] for key in {key: None for row in rows for key in row}}
        if table not in self.tables:
            raise KeyError(
                f"no table is called {table!r}; choose one of {['summary', 'draws', *self.tables]}"
            )
        return self.tables[table]

    def _get_draw_columns(self) -> Mapping[str, Any]:
        import numpy as np

        columns = {name: values.ravel() for name, values in self._require_draws().items()}
        shape = next(iter(self.draws.values())).shape
        if len(shape) == 1:
            return columns
        chains, iterations = np.indices(shape).reshape(2, -1) + 1
        return {CHAIN_HEADER: chains, ".iteration": iterations, **columns}

    def _require_draws(self) -> Mapping[str, NDArray[np.float64]]:
        if not self.draws:
            raise ValueError(f"this {type(self).__name__} has no draws")
        return self.draws

    def _get_arviz_draws(self) -> Mapping[str, NDArray[np.float64]]:
        return self._require_draws()

    def _get_axis_names(self, variable: str) -> Sequence[str]:
        return ()
