"""Draws from arrays and from ArviZ."""

from typing import Any

import arviz
import numpy as np
import pandas as pd
import pytest
import xarray

import windrow

pytestmark = pytest.mark.filterwarnings("ignore::windrow.WindrowWarning")

DRAWS = np.random.default_rng(1).normal(size=(4, 500, 2, 3)).cumsum(axis=2)


def build_arviz_object(**groups: xarray.Dataset) -> Any:
    return arviz.InferenceData(**groups) if arviz.__version__ < "1" else xarray.DataTree.from_dict(groups)


def test_diagnostics_of_an_arviz_object_match_arviz() -> None:
    theta = xarray.DataArray(DRAWS, {"school": ["A", "B"]}, ["chain", "draw", "school", "year"])
    diverging = xarray.DataArray(np.arange(2000).reshape(4, 500) < 7, dims=["chain", "draw"])
    posterior = xarray.Dataset({"theta": theta.transpose("school", "draw", "year", "chain")})
    data = build_arviz_object(posterior=posterior, sample_stats=xarray.Dataset({"diverging": diverging}))

    result = windrow.diagnose(data)

    assert list(result.parameters) == [f"theta[{school},{year}]" for school in "AB" for year in range(3)]
    assert (result.chains, result.divergences) == (4, 7)
    parameter, draws = result.parameters["theta[B,1]"], DRAWS[:, :, 1, 1]
    expected = [arviz.rhat(draws), arviz.ess(draws, method="bulk"), draws.mean()]
    assert [parameter.rhat, parameter.ess_bulk, parameter.mean] == pytest.approx(list(map(float, expected)))
    for other_form in (posterior, posterior["theta"], result, result.to_arviz()):
        assert windrow.diagnose(other_form).parameters == result.parameters


def test_arrays_dicts_and_frames_give_the_same_diagnostics() -> None:
    draws = DRAWS[:, :, 0, 0]
    expected = windrow.diagnose(draws).parameters["x"]
    index = pd.MultiIndex.from_product([range(4), range(500)], names=["chain", "draw"])
    frame = pd.DataFrame({"x": draws.ravel()}, index)
    forms: list[Any] = [
        draws.tolist(),
        list(draws),
        np.asfortranarray(draws),
        {"x": draws},
        {"x": draws.tolist()},
        {"chain": np.repeat(range(4), 500), "x": draws.ravel()},
        frame,
        [pd.DataFrame({"x": chain}) for chain in draws],
    ]
    for form in forms:
        assert windrow.diagnose(form).parameters == {"x": expected}
    assert windrow.diagnose(DRAWS).parameters["x[0,0]"] == expected
    assert windrow.diagnose(draws[0]).chains == 1


@pytest.mark.parametrize("name", ["draw", "iteration", "warmup", "chain_id", "total", "weight"])
def test_variable_with_the_name_of_a_sampler_column_is_a_parameter(name: str) -> None:
    indicator = (DRAWS[:, :, 0, 0] > 0).astype(int)
    result = windrow.diagnose({name: indicator, "mu": DRAWS[:, :, 0, 1]})
    assert result.parameters[name].mean == pytest.approx(indicator.mean())


@pytest.mark.parametrize(
    "data",
    [
        DRAWS[0, :, 0],
        {"mu": DRAWS[0, :, 0, 0], "theta": DRAWS[0, :, 0]},
        {"a": DRAWS[:, :, 0, 0], "b": DRAWS[:2, :, 0, 0]},
        [[0.1, 0.2, 0.3], [0.1, 0.2]],
        xarray.Dataset({"mu": ("sample", DRAWS[0, :, 0, 0])}),
    ],
    ids=["draw by parameter", "no chain axis", "unequal chain counts", "ragged", "stacked"],
)
def test_draws_that_are_not_by_chain_and_draw_are_refused(data: Any) -> None:
    with pytest.raises(windrow.DataError) as caught:
        windrow.diagnose(data)
    assert caught.value.keyword == "data"
