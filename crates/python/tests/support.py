"""Helpers that the tests share."""

import json
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

REPOSITORY = Path(__file__).parents[3]
COMMAND = Path(sysconfig.get_path("scripts")) / "windrow"
COUNTS = [74, 72, 65, 73, 67, 89, 85, 70, 75, 80]


def run_command(arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Run the ``windrow`` command that the wheel installed."""
    command = [str(COMMAND), *shlex.split(arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=300)


def get_command_json(arguments: str) -> Any:
    process = run_command(f"{arguments} --json")
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def run_python(code: str) -> str:
    """Run ``code`` in a new interpreter, and return what it prints."""
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


def sample_two_groups(row_count: int = 300, column_count: int = 1) -> NDArray[np.float64]:
    """Standard normal rows around 10, of which every third is moved to 18."""
    noise = np.random.default_rng(1).normal(size=(row_count, column_count))
    return np.asarray(noise + np.where(np.arange(row_count) % 3 == 0, 18.0, 10.0)[:, None], dtype=np.float64)
