"""Exceptions and warnings."""

import io
import pickle
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import windrow
from support import COUNTS
from windrow import _windrow

BAD_SHEET = pd.DataFrame({"Mangoes": [74, 72, 65, -3, 67]}, index=[50, 40, 30, 20, 10])


@pytest.mark.parametrize(
    ("keywords", "keyword"),
    [
        ({"trees": -5}, "trees"),
        ({"trees": 18.5}, "trees"),
        ({"trees": True}, "trees"),
        ({"trees": object()}, "trees"),
        ({"rows": 10}, "rows"),
        ({"rows": 10, "trees_per_row": [5, 6]}, "trees_per_row"),
        ({"trees": 1800, "all_blocks": "no"}, "all_blocks"),
        ({"trees": 1800, "seed": -1}, "seed"),
        ({"trees": 1800, "level": float("nan")}, "level"),
        ({"trees": 1800, "threads": 0}, "threads"),
        ({"trees": 1800, "words": "\udc80"}, "words"),
    ],
)
def test_invalid_option_names_its_keyword(keywords: dict[str, Any], keyword: str) -> None:
    with pytest.raises(windrow.OptionError, match=f"`{keyword}=`") as caught:
        windrow.estimate(COUNTS, **keywords)
    assert (caught.value.keyword, caught.value.code) == (keyword, "option")
    assert "--" not in str(caught.value)


@pytest.mark.parametrize("keywords", [{"components": 0}, {"max_components": 99}, {"chains": 0}, {"draws": 1}])
def test_setting_beyond_a_limit_names_its_keyword(keywords: dict[str, Any]) -> None:
    with pytest.raises(windrow.OptionError) as caught:
        windrow.mixture(COUNTS, **keywords)
    assert [caught.value.keyword] == list(keywords)


def test_error_in_a_frame_names_keyword_column_and_position() -> None:
    with pytest.raises(windrow.DataError, match=r"\brow 3\b") as caught:
        windrow.plan(trees=1800, precision="10%", pilot=BAD_SHEET, afresh=True, column={"count": "Mangoes"})
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.keyword, error.column, error.row, error.line) == ("pilot", "Mangoes", 3, None)


def test_error_in_a_file_names_keyword_column_and_line() -> None:
    BAD_SHEET.to_csv("bad.csv", index=False)
    for data in (Path("bad.csv"), io.StringIO(Path("bad.csv").read_text())):
        with pytest.raises(ValueError, match=r"\bline 5\b") as caught:
            windrow.estimate(data, trees=1800, column={"count": "Mangoes"})
        error = caught.value
        assert isinstance(error, windrow.DataError)
        assert (error.keyword, error.column, error.row, error.line) == ("data", "Mangoes", None, 5)


@pytest.mark.parametrize(
    "data",
    [
        {},
        [],
        42,
        {"count": 5},
        {"count": "74"},
        {"count": COUNTS, "weight_g": COUNTS[:5]},
        {"count": [74, float("inf"), 65]},
        {"count": [74, 72 + 1j, 65]},
        {"count": np.ones((5, 2))},
        np.ones((5, 2)),
        np.ones((5, 2, 2)),
        [[1, 2], [3]],
        pd.DataFrame({"count": []}),
    ],
    ids=repr,
)
def test_data_that_is_not_a_sheet_is_a_data_error(data: Any) -> None:
    with pytest.raises(windrow.DataError) as caught:
        windrow.estimate(data, trees=1800)
    assert caught.value.keyword == "data"


def test_missing_file_is_a_file_not_found_error() -> None:
    with pytest.raises(FileNotFoundError) as caught:
        windrow.estimate(COUNTS, roster="data/missing.csv")
    assert isinstance(caught.value, windrow.FileError) and caught.value.keyword == "roster"


def test_invalid_study_names_its_line() -> None:
    Path("study.toml").write_text("version = 1\n[[analysis]]\ncommand = 'estimate'\ntress = 5\n")
    with pytest.raises(windrow.FormatError) as caught:
        windrow.run("study.toml")
    assert caught.value.line == 4


def test_outputs_replace_no_foreign_file_and_need_a_path() -> None:
    Path("sheet.csv").write_text("someone's counts")
    outputs: list[Any] = ["sheet.csv", io.StringIO()]
    for out in outputs:
        with pytest.raises(windrow.FileError):
            windrow.plan(trees=100, sample=5, out=out)
    assert Path("sheet.csv").read_text() == "someone's counts"
    assert {path.name for path in Path().iterdir()} == {"data", "sheet.csv"}


def test_warnings_have_the_codes_of_the_json_and_point_at_the_caller() -> None:
    with pytest.warns(windrow.WindrowWarning) as caught:
        result = windrow.estimate([*COUNTS, 7400], trees=1800)
    issued = [record.message for record in caught if isinstance(record.message, windrow.WindrowWarning)]
    assert [warning.code for warning in issued] == [warning.code for warning in result.warnings]
    assert {record.filename for record in caught} == {__file__}
    assert any("row 10" in warning.message.lower() for warning in issued)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for warning in issued:
            warnings.filterwarnings("ignore", warning.code, windrow.WindrowWarning)
        windrow.estimate([*COUNTS, 7400], trees=1800)


def test_panic_is_an_internal_error_and_later_calls_work() -> None:
    with pytest.raises(windrow.InternalError, match="triggered"):
        _windrow.trigger_panic()
    assert windrow.estimate(COUNTS, trees=1800).sampled == 10


def test_value_counts_are_not_fitted_as_values() -> None:
    values = pd.Series([0, 1, 1, 2, 2, 2, 2, 3, 3, 3] * 20)
    for counts in (values.value_counts(), values.rename("eggs").value_counts().sort_index()):
        with pytest.raises(windrow.DataError):
            windrow.mixture(counts)
        result = windrow.mixture({"value": counts.index, "frequency": counts})
        assert result.to_dict()["rows"] == len(values)
