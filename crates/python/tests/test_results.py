"""What a result offers."""

import pickle
import typing
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import arviz
import numpy as np
import pandas as pd
import polars as pl
import pytest

import windrow
from support import COUNTS, get_command_json, run_command, sample_two_groups
from windrow._records import get_field_types

pytestmark = pytest.mark.filterwarnings("ignore::windrow.WindrowWarning")


def estimate_farm(**keywords: Any) -> windrow.EstimateResult:
    sheet = pd.read_csv("data/orchard/first-count.csv")
    blocks = pd.read_csv("data/orchard/blocks.csv").assign(variety=lambda frame: frame.block + " Red")
    return windrow.estimate(sheet, blocks=blocks, contract="50t", bin="400kg", precision="3%", **keywords)


def list_results() -> list[windrow.Result]:
    fit = windrow.mixture(sample_two_groups())
    blocks = ["River", "House", "Ridge", "Young"] * 50
    sizes = {"block": blocks, "weight_g": np.random.default_rng(1).normal(440, 60, 200)}
    grades = {"grade": ["small", "large"], "min_g": [None, 440], "max_g": [440, None], "carton_kg": [7, 7]}
    harvest = estimate_farm(factor={"drop": (0.8, 0.9)}, sizes=sizes, grades=grades)
    deliveries = {"block": list(harvest.blocks), "actual_kg": [45_000, 27_000, 16_000, 6000]}
    return [
        harvest,
        windrow.review(harvest, actual=deliveries, season=2026),
        windrow.plan(roster="data/orchard/roster.csv", precision="10%", variation=0.4),
        windrow.simulate(trees=100, count="poisson(80)", weight=150),
        fit,
        windrow.mixture(sample_two_groups(column_count=2)),
        windrow.diagnose(fit),
        windrow.run("data/counts.toml"),
    ]


def assert_has_type(value: Any, annotation: Any, path: str, present_fields: set[tuple[type, str]]) -> None:
    if annotation is windrow.Summary and isinstance(value, dict):
        annotation = dict[str, windrow.Summary]
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (list, dict):
        assert isinstance(value, origin), path
        for item in value.values() if isinstance(value, dict) else value:
            assert_has_type(item, members[-1], f"{path}[]", present_fields)
        return
    assert isinstance(value, annotation), path
    if isinstance(value, windrow.Record):
        for name, field_type in get_field_types(type(value)).items():
            assert_has_type(getattr(value, name), field_type, f"{path}.{name}", present_fields)
        present_fields.update((type(value), name) for name in value)


def test_declared_attributes_are_in_the_json_with_their_types() -> None:
    present_fields: set[tuple[type, str]] = set()
    for result in list_results():
        assert_has_type(result, windrow.Result, type(result).__name__, present_fields)
    declared_fields = {(cls, name) for cls, _ in present_fields for name in get_field_types(cls)}
    assert declared_fields <= present_fields


def test_absent_keys_are_empty_and_unknown_attributes_raise() -> None:
    result = windrow.estimate(COUNTS, trees=1800)
    assert (result.blocks, result.weight_kg) == ({}, None)
    assert result["classical"].fruit.estimate == pytest.approx(1800 * np.mean(COUNTS))
    assert not hasattr(result, "fruits")


def test_to_dict_returns_a_copy() -> None:
    result = windrow.estimate(COUNTS, trees=1800)
    for instance in (result, pickle.loads(pickle.dumps(result))):
        instance.to_dict()["trees"] = 0
        assert instance.trees == instance.to_dict()["trees"] == 1800


def test_repr_is_the_text_of_the_command() -> None:
    expected = run_command("estimate data/mango.csv --trees 1800").stdout
    assert repr(windrow.estimate("data/mango.csv", trees=1800)) == expected.rstrip()


def test_every_result_displays_and_survives_pickling() -> None:
    for result in list_results():
        html = result._repr_html_() or ""
        assert html.count("<svg") == len(result.charts) > 0
        assert html.count("<table") == len(result.tables)
        assert all(ElementTree.fromstring(chart.svg).tag.endswith("svg") for chart in result.charts.values())
        restored = pickle.loads(pickle.dumps(result))
        assert (type(restored), restored.to_dict(), repr(restored)) == (
            type(result),
            result.to_dict(),
            repr(result),
        )
        np.testing.assert_equal(restored.draws, result.draws)


def test_names_stay_text_in_a_notebook() -> None:
    name = "<img src=x>"
    sheet = {"block": [name] * 5 + ["East"] * 5, "count": COUNTS}
    html = windrow.estimate(sheet, trees={name: 900, "East": 900})._repr_html_() or ""
    assert "<img" not in html and "&lt;img" in html


def test_frames_hold_the_figures_of_the_result() -> None:
    result = estimate_farm()
    labels = {"scope": "block", "name": "River", "quantity": "fruit"}
    assert {**labels, **result["blocks"]["River"].fruit} in result.to_pandas().to_dict("records")
    for each in list_results()[:-1]:
        for table in ["summary", *each.tables]:
            assert each.to_polars(table).shape == each.to_pandas(table).shape > (0, 0)
    with pytest.raises(KeyError, match="summary"):
        result.to_pandas("missing")


def test_draws_are_those_that_save_draws_writes() -> None:
    harvest = estimate_farm(save_draws="harvest.csv")
    fit = windrow.mixture(sample_two_groups(), components=2, chains=3, draws=200, save_draws="fit.csv")
    assert harvest.to_polars("draws").equals(pl.read_csv("harvest.csv", infer_schema_length=None))
    assert fit.to_polars("draws").equals(pl.read_csv("fit.csv").drop(".draw"))
    assert fit.draws["share[1]"].shape == (3, 200)


def test_to_arviz_joins_scalars_into_labelled_arrays() -> None:
    fit = windrow.mixture(sample_two_groups(), family="normal", components=2)
    data = fit.to_arviz()
    np.testing.assert_array_equal(data.posterior["mean"].sel(component=2), fit.draws["mean[2]"])
    assert float(arviz.rhat(data)["mean"][1]) == pytest.approx(fit.parameters["mean[2]"].rhat)

    harvest = estimate_farm()
    posterior = harvest.to_arviz().posterior
    np.testing.assert_allclose(posterior["block_fruit"].sum("block"), posterior["fruit"])
    assert set(posterior["variety_fruit"].variety.values) == set(harvest.varieties)


def test_report_of_a_frame_repeats_from_its_study() -> None:
    result = estimate_farm(seed=4)
    assert result.save_report("report", png=True) == Path("report/index.html")
    assert {path.stem for path in Path("report/charts").glob("*.png")} == set(result.charts)
    repeated = get_command_json("run report/study.toml --out repeated")["analyses"]["estimate"]
    assert repeated["blocks"] == result.to_dict()["blocks"]


def test_report_has_the_file_as_it_was_read() -> None:
    result = windrow.estimate("data/mango.csv", trees=1800, report="before")
    Path("data/mango.csv").write_text("count\n1\n2\n")
    result.save_report("after")
    assert Path("after/inputs/data.csv").read_text() == Path("before/inputs/data.csv").read_text()
