"""Imports, threads, signals and child processes."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import windrow
from support import COUNTS, run_python

# Each takes minutes if it is not interrupted.
LONG_CALLS = {
    "mixture": "windrow.mixture(values, family='student-t', components=6, draws=200_000)",
    "simulate": "windrow.simulate(trees=100_000, count='gamma(2,0.1)', draws=200_000, per_tree=True)",
}


def test_import_loads_no_third_party_module() -> None:
    code = "import sys; before = set(sys.modules); import windrow; print(*set(sys.modules) - before)"
    packages = {name.partition(".")[0] for name in run_python(code).split()}
    assert packages - sys.stdlib_module_names == {"windrow"}


def test_optional_libraries_are_needed_only_by_their_features() -> None:
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["arviz", "pandas", "polars", "pyarrow", "sklearn", "xarray"]))
import numpy, windrow
from windrow import *
result = estimate(numpy.array({COUNTS}), trees=1800)
result._repr_html_(), result.draws, result.tables
for feature in (result.to_pandas, result.to_polars, result.to_arviz, lambda: windrow.Mixture):
    try:
        feature()
    except ModuleNotFoundError as error:
        print(str(error).split()[-1])
"""
    assert run_python(code).split() == ["pandas", "polars", "arviz", "scikit-learn"]


@pytest.mark.parametrize("command", LONG_CALLS)
def test_interrupt_from_another_thread_stops_the_work(command: str) -> None:
    """The timer's thread runs only if the call has released the GIL."""
    code = f"""
import _thread, signal, threading, time, numpy, windrow
signal.signal(signal.SIGINT, signal.default_int_handler)
values = numpy.random.default_rng(1).normal(size=20_000)
threading.Timer(1, _thread.interrupt_main).start()
try:
    {LONG_CALLS[command]}
except KeyboardInterrupt:
    print(windrow.estimate({COUNTS}, trees=1800).sampled)
for _ in range(60):
    cpu_seconds = time.process_time()
    time.sleep(0.25)
    if time.process_time() - cpu_seconds < 0.002:
        print("idle")
        break
"""
    assert run_python(code).split() == ["10", "idle"]


def test_concurrent_calls_give_the_results_of_serial_calls() -> None:
    def estimate(seed: int) -> object:
        return windrow.estimate(COUNTS, trees=1800, seed=seed).to_dict()

    with ThreadPoolExecutor(6) as executor:
        assert list(executor.map(estimate, range(12))) == list(map(estimate, range(12)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_child_can_compute_after_its_parent_has() -> None:
    code = """
import multiprocessing, windrow
def simulate(seed):
    return windrow.simulate(trees=1000, count="gamma(2,0.1)", draws=1000, per_tree=True, seed=seed)
expected = simulate(1)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(simulate, [1, 1]) == [expected] * 2)
"""
    assert run_python(code) == "True"


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_results_hold_no_open_file() -> None:
    descriptor_count = len(os.listdir("/dev/fd"))
    results = [windrow.estimate("data/mango.csv", trees=1800, draws=1000) for _ in range(5)]
    assert (len(results), len(os.listdir("/dev/fd"))) == (5, descriptor_count)
