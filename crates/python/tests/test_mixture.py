"""Scoring new rows, and the scikit-learn estimator."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import windrow
from support import get_command_json, sample_two_groups

pytestmark = pytest.mark.filterwarnings("ignore::windrow.WindrowWarning")


@parametrize_with_checks([windrow.Mixture()])  # type: ignore[untyped-decorator]
def test_scikit_learn_check(estimator: windrow.Mixture, check: Callable[[Any], None]) -> None:
    check(estimator)


@pytest.mark.parametrize("column_count", [1, 3])
def test_estimator_agrees_with_gaussian_mixture_on_separate_normal_groups(column_count: int) -> None:
    rows = sample_two_groups(900, column_count)
    expected = GaussianMixture(2, means_init=np.repeat([[10.0], [18.0]], column_count, axis=1)).fit(rows)
    actual = windrow.Mixture().fit(rows)
    assert (actual.n_components_, actual.converged_) == (2, True)
    for attribute in ("weights_", "means_", "covariances_"):
        np.testing.assert_allclose(getattr(actual, attribute), getattr(expected, attribute), atol=0.01)
    np.testing.assert_array_equal(actual.predict(rows), expected.predict(rows))
    np.testing.assert_allclose(actual.predict_proba(rows), expected.predict_proba(rows), atol=0.05)
    assert actual.score(rows) == pytest.approx(expected.score(rows), abs=0.02)


def test_density_integrates_to_one() -> None:
    estimator = windrow.Mixture().fit(sample_two_groups())
    grid = np.linspace(0.01, 40, 4000)
    assert np.trapezoid(np.exp(estimator.score_samples(grid[:, None])), grid) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("headers", [["length"], ["length", "width"]])
def test_predictions_are_those_of_the_command(headers: list[str]) -> None:
    frame = pl.DataFrame(sample_two_groups(300, len(headers)), headers)
    new_rows = frame.head(50) + 3
    frame.write_csv("fit.csv")
    new_rows.write_csv("new.csv")
    columns = " ".join(f"--column value={header}" for header in headers)
    expected_fit = get_command_json(f"mixture fit.csv {columns} --seed 3 --save-model model.json")
    expected_counts = get_command_json("predict model.json new.csv --out scored.csv")
    expected = pl.read_csv("scored.csv", infer_schema_length=None)

    estimator = pickle.loads(pickle.dumps(windrow.Mixture(random_state=3).fit(frame)))

    assert estimator.result_.to_dict() == expected_fit
    np.testing.assert_array_equal(estimator.predict(new_rows) + 1, expected["group"])
    np.testing.assert_array_equal(estimator.predict_proba(new_rows), expected.select("chance_1", "chance_2"))
    reordered = new_rows.select(reversed(headers)).with_columns(note=pl.lit("text"))
    np.testing.assert_array_equal(estimator.result_.predict(reordered).log_densities, expected["log_density"])
    assert windrow.predict(estimator.result_, new_rows).to_dict() == expected_counts


def test_matrix_is_fitted_as_several_columns() -> None:
    rows = sample_two_groups(300, 2)
    fit = windrow.mixture(rows, components=2)
    frame = pd.DataFrame(rows, columns=["x0", "x1"]).assign(other=rows[::-1, 0])
    assert fit.groups == windrow.mixture(frame, all_columns=True, except_="other", components=2).groups
    assert fit.groups[1].mean["x1"].median == pytest.approx(18, abs=0.3)
    assert fit.to_arviz().posterior["mean"].dims == ("chain", "draw", "group", "column")
    assert list(fit.to_pandas().column[:3]) == ["", "x0", "x1"]
    with pytest.raises(windrow.OptionError, match="`except_=`"):
        windrow.mixture(frame, except_="other")


def test_constant_column_and_missing_cells_keep_rows_and_columns_aligned() -> None:
    rows = np.insert(sample_two_groups(300, 2), 0, 5.0, axis=1)
    rows[1, 1] = rows[2] = np.nan
    estimator = windrow.Mixture().fit(rows)
    np.testing.assert_array_equal(estimator.predict(rows[:5]), [1, 0, -1, 1, 0])
    np.testing.assert_allclose(estimator.means_, [[5, 10, 10], [5, 18, 18]], atol=0.3)


@pytest.mark.parametrize(
    "headers",
    [
        ["2025", "2026"],
        ["a-b", "a+b"],
        ["frequency", "label"],
        ["total", "mean"],
        ["a, b (mm)", "c=d"],
        ["", " "],
        ["frequency"],
        ["lower"],
        ["weight (kg)"],
        ["id"],
    ],
    ids=str,
)
def test_estimator_does_not_depend_on_feature_names(headers: list[str]) -> None:
    rows = sample_two_groups(90, len(headers))
    frame = pd.DataFrame(rows, columns=headers)
    expected = windrow.Mixture(2, family="normal").fit(rows).score_samples(rows)
    np.testing.assert_allclose(windrow.Mixture(2, family="normal").fit(frame).score_samples(frame), expected)


def test_value_outside_the_support_has_no_group() -> None:
    estimator = windrow.Mixture(2, family="gamma").fit(sample_two_groups())
    assert estimator.predict([[-1], [18]]).tolist() == [-1, 1]
    assert estimator.score_samples([[-1]]).tolist() == [-np.inf]


def test_column_with_another_header_is_not_scored() -> None:
    fit = windrow.mixture({"length": sample_two_groups()[:, 0]}, components=2)
    assert fit.predict({"value": [18]}).labels.tolist() == fit.predict([18]).labels.tolist() == [1]
    with pytest.raises(windrow.DataError) as caught:
        fit.predict({"width": [18]})
    assert caught.value.column == "length"


def test_last_value_of_an_array_is_not_taken_for_a_total() -> None:
    values = sample_two_groups(20)[:, 0]
    assert windrow.mixture([*values, values.mean()])["rows"] == 21


def test_estimator_works_in_a_pipeline_and_a_grid_search() -> None:
    pipeline = make_pipeline(StandardScaler(), windrow.Mixture(family="normal"))
    search = GridSearchCV(pipeline, {"mixture__n_components": [1, 2]}, cv=2).fit(sample_two_groups(200, 2))
    assert search.best_params_ == {"mixture__n_components": 2}


def test_rows_that_do_not_match_the_fit_are_refused() -> None:
    rows = sample_two_groups(100, 2)
    fit = windrow.mixture({"a": rows[:, 0], "b": rows[:, 1]}, all_columns=True)
    bad_inputs: list[Any] = [
        rows[:, :1],
        {"a": [1.0], "c": [2.0]},
        {"a": [1.0], "b": ["x"]},
        [[1, 2], [np.inf, 2]],
    ]
    for data in bad_inputs:
        with pytest.raises(windrow.DataError) as caught:
            fit.predict(data)
    assert caught.value.row == 1
