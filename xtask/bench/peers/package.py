"""Windrow's own Python package: its import, or one call from frames or arrays to `to_dict()`."""

import json
import subprocess
import sys
import warnings
from argparse import Namespace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import windrow

from common import Answer, exact, measure, parser

TIMED_IMPORT = "import time; start = time.perf_counter(); import windrow; print(time.perf_counter() - start)"


def time_import(args: Namespace) -> None:
    runs = range(args.repeats)
    times = [float(subprocess.check_output([sys.executable, "-c", TIMED_IMPORT])) for _ in runs]
    print(json.dumps({"seconds": median(times), "estimates": [], "ess": None}))


def read_arguments(call: dict[str, Any], input_path: Path) -> dict[str, Any]:
    """The call's keywords. Draws are arrays by chain and draw, and other tables are pandas frames."""
    arguments = {key.replace("-", "_"): value for key, value in call["options"].items()}
    with input_path.open("rb") as values:
        for key, lengths in call["tables"].items():
            columns = {header: np.fromfile(values, "<f8", length) for header, length in lengths.items()}
            if ".chain" in columns:
                chain_count = int(columns.pop(".chain")[-1])
                arguments[key] = {name: draws.reshape(chain_count, -1) for name, draws in columns.items()}
            else:
                arguments[key] = pd.DataFrame(columns)
    return arguments


def time_call(args: Namespace) -> None:
    call = json.loads(args.call.read_text())
    function, arguments = getattr(windrow, call["command"]), read_arguments(call, args.input)

    def describe(result: Any) -> Answer:
        for key in call["pointer"].split("/")[1:]:
            result = result[int(key) if isinstance(result, list) else key]
        return exact([result])

    def run(seed: int) -> Any:
        # A table whose columns are all fitted goes through the estimator, which also scores its rows.
        if arguments.get("all_columns"):
            return windrow.Mixture(random_state=seed).fit(arguments["data"]).result_.to_dict()
        return function(**arguments, seed=seed).to_dict()

    warnings.simplefilter("ignore", windrow.WindrowWarning)
    measure(args, run, describe)


def main() -> None:
    timers = {"import": time_import, "call": time_call}
    cli = parser(__doc__, timers)
    cli.add_argument("--call", type=Path, help="JSON with the command, its options and the layout of --input")
    cli.add_argument("--input", type=Path, help="every column of every table, as little-endian doubles")
    args = cli.parse_args()
    timers[args.peer](args)


if __name__ == "__main__":
    main()
