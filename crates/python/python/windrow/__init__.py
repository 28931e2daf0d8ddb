"""Harvest estimates and hidden groups, with honest uncertainty.

Each function is a command of ``windrow``, with its options as keywords:

>>> import windrow
>>> harvest = windrow.estimate({"count": [74, 72, 65, 73, 67, 89, 85, 70, 75, 80]}, trees=1800)
>>> round(harvest.fruit.median, -3)
135000.0

``windrow.Mixture`` is a scikit-learn estimator.
"""

from typing import TYPE_CHECKING

from ._commands import diagnose, estimate, grid, mixture, plan, predict, review, simulate
from ._errors import (
    DataError,
    FileError,
    FormatError,
    InternalError,
    ModelError,
    OptionError,
    WindrowError,
    WindrowWarning,
)
from ._errors import import_optional as _import_optional
from ._mixture import MixtureResult, Predictions
from ._records import Record, Summary
from ._result import Chart, Result
from ._results import DiagnoseResult, EstimateResult, PlanResult, ReviewResult, SimulateResult
from ._study import StudyResult, run
from ._windrow import VERSION as _VERSION

__version__ = _VERSION

if TYPE_CHECKING:
    from ._estimator import Mixture as Mixture
else:

    def __getattr__(name: str) -> type:
        # Importing scikit-learn takes about a second, so it waits for the first use of `Mixture`.
        if name != "Mixture":
            raise AttributeError(f"module 'windrow' has no attribute {name!r}")
        _import_optional("sklearn", "windrow.Mixture", "scikit-learn")
        from ._estimator import Mixture

        return Mixture


# `Mixture` is left out, so that `from windrow import *` does not need scikit-learn.
__all__ = [
    "Chart",
    "DataError",
    "DiagnoseResult",
    "EstimateResult",
    "FileError",
    "FormatError",
    "InternalError",
    "MixtureResult",
    "ModelError",
    "OptionError",
    "PlanResult",
    "Predictions",
    "Record",
    "Result",
    "ReviewResult",
    "SimulateResult",
    "StudyResult",
    "Summary",
    "WindrowError",
    "WindrowWarning",
    "diagnose",
    "estimate",
    "grid",
    "mixture",
    "plan",
    "predict",
    "review",
    "run",
    "simulate",
]
