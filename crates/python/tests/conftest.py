"""Fixtures. The tests run on the installed package, in a temporary directory with a copy of ``data/``."""

import os
import shutil
from pathlib import Path

import pytest

from support import REPOSITORY

# SciPy reads this when it is imported. Without it, scikit-learn skips one of its estimator checks.
os.environ["SCIPY_ARRAY_API"] = "1"


@pytest.fixture(autouse=True)
def working_directory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shutil.copytree(REPOSITORY / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
