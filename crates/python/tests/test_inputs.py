"""The forms that data and options can take."""

import io
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import windrow
from support import COUNTS, get_command_json, sample_two_groups

pytestmark = pytest.mark.filterwarnings("ignore::windrow.WindrowWarning")

CSV = "count\n" + "\n".join(map(str, COUNTS))
WITH_BLANK = [*COUNTS[:4], None, *COUNTS[4:]]

COMPLETE_FORMS = {
    "list": COUNTS,
    "generator": (count for count in COUNTS),
    "dict": {"count": tuple(COUNTS)},
    "records": [{"count": count} for count in COUNTS],
    "text": {"count": list(map(str, COUNTS))},
    "decimals": {"count": list(map(Decimal, COUNTS))},
    "uint8": np.array(COUNTS, dtype=np.uint8),
    "float16": np.array(COUNTS, dtype=np.float16),
    "big-endian": np.array(COUNTS, dtype=">f8"),
    "reversed view": np.array(COUNTS[::-1], dtype=float)[::-1],
    "column vector": np.array(COUNTS)[:, None],
    "packed fields": np.array([(1, count) for count in COUNTS], dtype=[("flag", "u1"), ("count", "f8")]),
    "unnamed series": pd.Series(COUNTS),
    "unnamed frame": pd.DataFrame(COUNTS),
    "categorical": pd.DataFrame({"count": pd.Categorical(COUNTS)}),
    "filtered frame": pd.DataFrame({"count": COUNTS}, index=range(100, 0, -10)),
    "polars series": pl.Series("count", COUNTS),
    "lazy frame": pl.LazyFrame({"count": COUNTS}),
    "arrow": pa.table({"count": COUNTS}),
    "text file": io.StringIO(CSV),
    "binary file": io.BytesIO(CSV.encode("utf-16")),
}
BLANK_FORMS = {
    "None": WITH_BLANK,
    "NaN": np.array(WITH_BLANK, dtype=float),
    "masked": np.ma.masked_equal([count or -999 for count in WITH_BLANK], -999),
    "nullable integers": pd.Series(WITH_BLANK, dtype="Int64"),
    "nullable floats": pd.Series(WITH_BLANK, dtype="Float64"),
    "arrow dtype": pd.Series(WITH_BLANK, dtype="double[pyarrow]"),
    "strings": pd.Series(WITH_BLANK, dtype="Int64").astype("string"),
    "categorical with blank": pd.Series(pd.Categorical(WITH_BLANK)),
    "NA in a list": [pd.NA if count is None else count for count in WITH_BLANK],
    "polars": pl.Series(WITH_BLANK),
}


@pytest.mark.parametrize("form", [*COMPLETE_FORMS, *BLANK_FORMS])
def test_every_form_of_the_same_counts_gives_the_same_estimate(form: str) -> None:
    Path("counts.csv").write_text(CSV)
    result = windrow.estimate((COMPLETE_FORMS | BLANK_FORMS)[form], trees=1800)  # type: ignore[arg-type]
    assert (result.sampled, result.fruit) == (10, windrow.estimate("counts.csv", trees=1800).fruit)


def test_named_index_is_a_column_of_a_sheet() -> None:
    sheet = pd.read_csv("data/orchard/first-count.csv")
    expected = windrow.estimate(sheet, roster="data/orchard/roster.csv")
    actual = windrow.estimate(sheet.set_index(["tree", "block"]), roster="data/orchard/roster.csv")
    assert actual.to_dict() == expected.to_dict()


def test_named_index_is_not_a_variable_of_a_mixture() -> None:
    frame = pd.DataFrame({"length": sample_two_groups()[:, 0]})
    assert windrow.mixture(frame.rename_axis("value")).to_dict() == windrow.mixture(frame).to_dict()


@pytest.mark.parametrize("header", [2025, "2025", "0.5", "#", "NA"], ids=repr)
def test_header_is_never_read_as_a_value(header: object) -> None:
    values = sample_two_groups(50)[:, 0]
    assert windrow.mixture(pd.DataFrame({header: values}), components=1)["rows"] == 50
    both = pd.DataFrame({2024: values[::-1], header: values})
    assert windrow.mixture(both, column={"value": str(header)}, components=1)["rows"] == 50


def test_float32_keeps_its_decimal_value() -> None:
    values = sample_two_groups().round(1)
    assert windrow.mixture(values.astype(np.float32)).to_dict() == windrow.mixture(values).to_dict()


def test_identifiers_beyond_float_precision_stay_distinct() -> None:
    tags = [2**60 + index for index in range(20)]
    rosters: list[Any] = [{"tree": tags}, {"tree": np.array(tags)}, pl.DataFrame({"tree": tags})]
    for roster in rosters:
        assert {tree.tree for tree in windrow.plan(roster=roster, sample=20).chosen} == set(map(str, tags))


def test_numbers_beside_censored_text_match_the_file() -> None:
    cells = ["<9" if value < 9 else float(value) for value in sample_two_groups()[:, 0]]
    Path("values.csv").write_text("value\n" + "\n".join(map(str, cells)))
    assert windrow.mixture(cells).to_dict() == get_command_json("mixture values.csv")


@pytest.mark.parametrize("library", [pd, pl])
def test_where_matches_dates_booleans_and_numbers(library: Any) -> None:
    dates = np.array(["2026-01-05"] * 10 + ["2025-01-05"] * 3, dtype="datetime64[ms]")
    columns = {"count": [*COUNTS, 1, 2, 3], "date": dates, "kept": [True] * 10 + [False] * 3}
    frame = library.DataFrame(columns | {"visit": [2.0] * 10 + [1.0] * 3})
    expected = windrow.estimate(COUNTS, trees=1800).fruit
    filters: list[dict[str, Any]] = [{"date": date(2026, 1, 5)}, {"kept": True}, {"visit": np.float64(2)}]
    for where in filters:
        assert windrow.estimate(frame, trees=1800, where=where).fruit == expected


def test_repeated_option_takes_a_dict_a_series_or_a_list() -> None:
    sheet = "data/orchard/first-count.csv"
    sizes = pd.read_csv("data/orchard/roster.csv").groupby("block").size()
    expected = windrow.estimate(sheet, trees=[f"{block}={size}" for block, size in sizes.items()]).to_dict()
    for trees in (sizes, sizes.astype(float), sizes.to_dict()):
        assert windrow.estimate(sheet, trees=trees).to_dict() == expected


def test_frame_is_not_modified() -> None:
    frame = pd.read_csv("data/orchard/first-count.csv").astype({"tree": object})
    frame.loc[3, "tree"] = np.nan
    original = frame.copy()
    windrow.estimate(frame, blocks="data/orchard/blocks.csv")
    pd.testing.assert_frame_equal(frame, original)
