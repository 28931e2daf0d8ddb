"""Study files."""

import os
from functools import cached_property
from typing import Any

from . import _windrow
from ._errors import emit_warnings
from ._options import format_setting
from ._result import Result
from ._results import get_result_class
from ._types import StrPath


class StudyResult(Result):
    """The results of a study. ``to_dict()`` returns the contents of its ``results.json``."""

    title: str
    seed: int

    @cached_property
    def analyses(self) -> dict[str, Result]:
        """The result of each analysis, by its name."""
        return {name: get_result_class(command)(step) for name, command, step in self._response.list_steps()}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"analyses": self.analyses}


def run(
    study: StrPath, *, out: StrPath | None = None, seed: int | None = None, threads: int | None = None
) -> StudyResult:
    """Run a study file.

    Parameters
    ----------
    study
        The path of the TOML file.
    out
        Directory for the report. Without it, nothing is written.
    seed
        Seed of the random draws, in place of the study's.
    threads
        Threads to use; the result is the same on any number [default: all cores]
    """
    path = os.path.expanduser(study)
    response = _windrow.run_study(path, format_setting("seed", seed), format_setting("threads", threads))
    result = StudyResult(response)
    if out is not None:
        result.save_report(out)
    emit_warnings(response.list_warnings())
    return result
