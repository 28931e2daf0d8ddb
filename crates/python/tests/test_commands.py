"""Each function gives exactly the JSON of its command."""

import importlib.metadata
import inspect
import runpy
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pytest

import windrow
from support import COUNTS, REPOSITORY, get_command_json, run_command, sample_two_groups
from windrow import _commands, _windrow

pytestmark = pytest.mark.filterwarnings("ignore::windrow.WindrowWarning")

CASES: list[tuple[str, dict[str, Any]]] = [
    (
        "estimate data/mango.csv --trees 1800 --factor drop=0.85..0.95 --contract 17t --seed 7 --level 0.8",
        {"data": "data/mango.csv", "trees": 1800, "factor": {"drop": (0.85, 0.95)}, "contract": "17t"}
        | {"seed": 7, "level": 0.8},
    ),
    (
        "estimate data/orchard/first-count.csv --roster data/orchard/roster.csv --covariate camera "
        "--blocks data/orchard/blocks.csv",
        {"data": "data/orchard/first-count.csv", "roster": "data/orchard/roster.csv", "covariate": "camera"}
        | {"blocks": "data/orchard/blocks.csv"},
    ),
    (
        "plan --roster data/orchard/roster.csv --pilot data/orchard/first-count.csv --sample 12 --seed 3",
        {
            "roster": "data/orchard/roster.csv",
            "pilot": "data/orchard/first-count.csv",
            "sample": 12,
            "seed": 3,
        },
    ),
    (
        "plan --trees East=900 --trees West=400 --sample 20",
        {"trees": {"East": 900, "West": 400}, "sample": 20},
    ),
    (
        "simulate --trees 1800 --count normal(80,8) --weight 150.5 --draws 500 --per-tree",
        {"trees": 1800.0, "count": "normal(80,8)", "weight": 150.5, "draws": 500, "per_tree": True},
    ),
    ("mixture data/counts.csv --truncation 0..", {"data": "data/counts.csv", "truncation": (0, None)}),
    (
        "mixture data/death-notices.csv --components 2 --prior rate=gamma(1,0.5) --family poisson",
        {"data": "data/death-notices.csv", "components": 2, "prior": {"rate": "gamma(1,0.5)"}}
        | {"family": "poisson", "threads": 1},
    ),
]


@pytest.mark.parametrize(("command", "keywords"), CASES, ids=[command[:40] for command, _ in CASES])
def test_paths_and_frames_give_the_json_of_the_command(command: str, keywords: dict[str, Any]) -> None:
    expected = get_command_json(command)
    function = getattr(windrow, command.split()[0])
    paths = {keyword: value for keyword, value in keywords.items() if str(value).endswith(".csv")}
    for read in (Path, pd.read_csv, pl.read_csv) if paths else (Path,):
        inputs = {keyword: read(path) for keyword, path in paths.items()}
        assert function(**(keywords | inputs)).to_dict() == expected, read


def test_diagnose_gives_the_json_of_the_command() -> None:
    windrow.mixture(sample_two_groups(), components=2, save_draws="draws.csv")
    expected = get_command_json("diagnose draws.csv")
    assert windrow.diagnose("draws.csv").to_dict() == expected
    assert windrow.diagnose(pl.read_csv("draws.csv")).to_dict() == expected


def test_review_takes_a_result_and_gives_the_json_of_the_command() -> None:
    forecast = windrow.estimate("data/mango.csv", trees=1800, report="forecast")
    Path("actual.csv").write_text("season,actual_kg\n2026,20000\n")
    expected = get_command_json("review forecast --actual actual.csv")
    for results in ("forecast", forecast, forecast.to_dict()):
        assert windrow.review(results, actual=pd.read_csv("actual.csv")).to_dict() == expected
    windrow.review(forecast, actual="actual.csv", history="history.csv")
    assert list(pd.read_csv("history.csv").actual_kg) == [20000]


def test_run_gives_the_results_and_the_report_of_the_command() -> None:
    expected = get_command_json("run data/orchard.toml --out expected --seed 5")
    study = windrow.run(Path("data/orchard.toml"), seed=5, out="actual")
    assert study.to_dict() == expected
    assert Path("actual/index.html").read_bytes() == Path("expected/index.html").read_bytes()
    assert list(study.analyses) == list(expected["analyses"])
    harvest = next(result for result in study.analyses.values() if isinstance(result, windrow.EstimateResult))
    assert harvest.fruit in [analysis.get("fruit") for analysis in expected["analyses"].values()]


def test_result_does_not_depend_on_thread_count_but_on_seed() -> None:
    results = [windrow.estimate(COUNTS, trees=1800, threads=threads).to_dict() for threads in (1, 3)]
    assert results[0] == results[1] != windrow.estimate(COUNTS, trees=1800, seed=2).to_dict()


def test_generated_functions_are_current() -> None:
    generator = runpy.run_path(str(REPOSITORY / "crates/python/generate_commands.py"))
    assert inspect.getsource(_commands) == generator["generate_source"](), generator["__doc__"]


def test_every_command_and_option_is_exported() -> None:
    for command in _windrow.list_commands():
        assert command["name"] in windrow.__all__
        parameters = inspect.signature(getattr(windrow, command["name"])).parameters
        help_lines = run_command(f"{command['name']} --help").stdout.split("Examples:")[0].splitlines()
        flags = {line.split()[0] for line in help_lines if line.startswith("      --")}
        keywords = {flag.removeprefix("--").replace("-", "_") for flag in flags}
        assert keywords - {parameter.removesuffix("_") for parameter in parameters} == {
            "json",
            "png",
            "parquet",
        }


def test_installed_command_has_exit_statuses_and_reads_standard_input() -> None:
    assert run_command("--version").stdout.split() == ["windrow", importlib.metadata.version("windrow")]
    piped = run_command("estimate - --trees 1800", stdin=run_command("example mango").stdout)
    assert (piped.returncode, "1,800" in piped.stdout) == (0, True)
    failed = run_command("estimate missing.csv --trees 1800")
    assert (failed.returncode, failed.stdout, "missing.csv" in failed.stderr) == (2, "", True)
