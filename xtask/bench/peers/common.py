"""Options, input and timing for every peer, by the same rule as bench/src/measure.rs."""

import json
import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from itertools import count
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Run = Callable[[int], Any]  # from a seed to a result

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Answer(NamedTuple):
    """What a run found: numbers with their standard errors, and a sampler's worst bulk ESS."""

    estimates: list[tuple[float, float]]
    ess: float | None = None


def exact(values: Iterable[Any]) -> Answer:
    return Answer([(float(value), 0.0) for value in values])


def parser(description: str | None, peers: Iterable[str]) -> ArgumentParser:
    result = ArgumentParser(description=description)
    result.add_argument("--peer", required=True, choices=list(peers))
    result.add_argument("--repeats", type=int, default=5, help="the fewest timed runs")
    result.add_argument("--seconds", type=float, default=0.5, help="the least time spent in timed runs")
    return result


def add_input(cli: ArgumentParser) -> None:
    cli.add_argument("input", type=lambda path: np.fromfile(path, "<f8"), help="little-endian doubles")


def measure(args: Namespace, run: Run, describe: Callable[[Any], Answer]) -> None:
    """Print the median time of `run` as JSON. A first run, which imports and compiles, is not timed."""
    run(0)
    times: list[float] = []
    answers: list[Answer] = []
    total = 0.0
    for seed in count(1):
        start = time.perf_counter()
        result = run(seed)
        times.append(time.perf_counter() - start)
        total += times[-1]
        if seed <= args.repeats:
            answers.append(describe(result))
        del result
        if seed >= args.repeats and total >= args.seconds:
            break
    sizes = [answer.ess for answer in answers if answer.ess is not None]
    ess = median(sizes) if sizes else None
    print(json.dumps({"seconds": median(times), "estimates": answers[-1].estimates, "ess": ess}))
