"""From the arguments of a function to one call of the extension module."""

import os
import re
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from . import _windrow
from ._chains import CHAIN_HEADER, extract_chains
from ._errors import DataError, FileError, FormatError, OptionError, emit_warnings, replace_lines_with_rows
from ._options import format_option, format_setting
from ._result import Result, encode_json
from ._tables import Columns, create_data_error, extract_columns, is_frame, is_series, may_be_value_counts

ResultT = TypeVar("ResultT", bound=Result)

# The role of a column without a header, for the commands that can infer one.
_DEFAULT_ROLES = {
    "estimate": "count",
    "grid": "count",
    "plan": "count",
    "mixture": "value",
    "predict": "value",
}


def call_command(
    command: str, result_class: type[ResultT], arguments: dict[str, Any], path_keywords: Collection[str]
) -> ResultT:
    """Run ``command``. The ``arguments`` that ``path_keywords`` lists are paths or data in memory."""
    call = _Call(command)
    given = {keyword: value for keyword, value in arguments.items() if value is not None}
    settings = [format_setting(keyword, given.pop(keyword, None)) for keyword in ("seed", "level", "threads")]
    report_directory = given.pop("report", None)
    for keyword, value in given.items():
        if keyword not in path_keywords:
            call.options[keyword] = format_option(keyword, value)
    for keyword, value in given.items():
        if keyword in path_keywords:
            call.add_path_option(keyword, value)
    try:
        response = _windrow.run_analysis(command, call.options, call.inputs, *settings)
    except OptionError as error:
        # A library that knows no options names the setting in words, as in "components must be from 1 to 20".
        named = [keyword for keyword in given if re.search(rf"\b{keyword.replace('_', '.')}\b", str(error))]
        error.keyword = error.keyword or (named[0] if len(named) == 1 else None)
        raise
    except (DataError, FileError, FormatError) as error:
        error.keyword = error.keyword or call.keywords_by_file.get(os.path.basename(error.source or ""))
        raise
    result = result_class(response)
    if report_directory is not None:
        result.save_report(report_directory)
    emit_warnings((code, call.locate_warning(message)) for code, message in response.list_warnings())
    return result


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


class _Call:
    """The options and the inputs in memory of one call."""

    def __init__(self, command: str) -> None:
        self.command = command
        self.options: dict[str, bool | str | list[str]] = {}
        self.inputs: dict[str, bytes | Columns] = {}
        self.keywords_by_file: dict[str, str] = {}

    def add_path_option(self, keyword: str, value: Any) -> None:
        """Set the option ``keyword`` to a path, to the name of data in memory, or to a list of those."""
        if isinstance(value, Iterator) and not hasattr(value, "read"):
            value = list(value)
        if self.command == "diagnose" and _is_file_list(value):
            names = (self._add_input(keyword, f"{keyword} {index}", item) for index, item in enumerate(value))
            self.options[keyword] = list(names)
        else:
            self.options[keyword] = self._add_input(keyword, keyword, value)

    def locate_warning(self, message: str) -> str:
        """Replace lines with rows, if the warning is about columns in memory."""
        # Only a warning about another input than the main one starts with its name.
        names = [*self.inputs, *self.keywords_by_file]
        main_name = self.options.get("data", self.options.get("pilot"))
        name = next((name for name in names if name in message.partition(": ")[0]), str(main_name))
        return replace_lines_with_rows(message) if isinstance(self.inputs.get(name), list) else message

    def _add_input(self, keyword: str, label: str, value: Any) -> str:
        if _is_path(value):
            path = os.path.expanduser(os.fsdecode(value))
            self.keywords_by_file[os.path.basename(path)] = keyword
            return path
        if isinstance(value, Result) and self.command == "diagnose":
            value = value._require_draws()
        elif isinstance(value, Result):
            value = value._encode()
        elif isinstance(value, dict) and (self.command, keyword) == ("review", "data"):
            value = encode_json(value)
        elif hasattr(value, "read") and not is_frame(value):
            contents = value.read()
            value = contents.encode() if isinstance(contents, str) else contents
        name = f"<{label} file>" if isinstance(value, bytes) else f"<{label}>"
        self.inputs[name] = value if isinstance(value, bytes) else self._extract_table(keyword, name, value)
        return name

    def _extract_table(self, keyword: str, name: str, data: Any) -> Columns:
        if self.command == "diagnose" and (chains := extract_chains(name, data)) is not None:
            # No variable may be taken for a column that numbers the draws, whatever its name.
            self.options.setdefault("column", [f"chain={CHAIN_HEADER}", "iteration=", "draw=", "warmup="])
            return chains
        is_mixture = self.command in ("mixture", "predict")
        if self.command == "mixture" and may_be_value_counts(data):
            reason = (
                "the series may hold frequencies, with the values in its index; give "
                '{"value": series.index, "frequency": series} if so, and otherwise series.to_numpy()'
            )
            raise create_data_error(name, reason)
        # A mixture could take the index for one more variable.
        columns = extract_columns(name, data, reads_index=not is_mixture)
        unnamed_count = sum(header == "" for header, _ in columns)
        role = _DEFAULT_ROLES.get(self.command) if keyword in ("data", "pilot") else None
        if role is not None and (unnamed_count > 0 or is_series(data)):
            self._keep_all_rows()
        if unnamed_count == 1 and role is not None and all(header != role for header, _ in columns):
            return [(header or role, values) for header, values in columns]
        if is_mixture and unnamed_count == len(columns):
            headers = [f"x{index}" for index in range(unnamed_count)]
            if self.command == "mixture" and not self.options.get("all_columns"):
                self.options.setdefault("column", [f"value={header}" for header in headers])
            return [(header, values) for header, (_, values) in zip(headers, columns, strict=True)]
        if unnamed_count > 0:
            raise create_data_error(name, "its columns need names; give a frame or a dict of columns")
        return columns

    def _keep_all_rows(self) -> None:
        """An array has no row of totals, even if its last value is the sum or the mean of the others."""
        if "skip_lines" not in self.options:
            self.options.setdefault("keep_lines", "2-")


def _is_file_list(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) and len(value) > 0
    return is_list and all(_is_path(item) or is_frame(item) or hasattr(item, "read") for item in value)
