"""Exceptions and warnings."""

import importlib
import re
import sys
import warnings
from collections.abc import Iterable
from keyword import iskeyword
from types import FrameType, ModuleType
from typing import ClassVar

# The name of an input in memory: <roster> for columns, <roster file> for bytes, <data 2> for one of a list.
_MEMORY_INPUT = re.compile(r"<(?P<keyword>\w+)(?: \d+)?(?P<is_file> file)?>")
# Text in double quotes is the user's own.
_QUOTE_OR_LINE = re.compile(r'"(?:\\.|[^"\\])*"|\b[Ll]ine (\d+)')
# The headers of columns in memory count as line 1.
_FIRST_ROW_LINE = 2


class WindrowError(Exception):
    """The base class of Windrow's exceptions. An attribute that does not apply is None."""

    code: ClassVar[str]
    """A stable name for the kind of error."""
    keyword: str | None = None
    """The argument at fault."""
    source: str | None = None
    """The name of the input at fault."""
    column: str | None = None
    """The header of the column at fault."""
    row: int | None = None
    """The position from 0 of the first row at fault, in a frame, an array or a dict."""
    line: int | None = None
    """The first line at fault, from 1, in a file."""


class OptionError(WindrowError, ValueError):
    """An argument is invalid, is missing or conflicts with another."""

    code = "option"


class DataError(WindrowError, ValueError):
    """An input is not a valid table, or does not suit the other arguments."""

    code = "data"


class ModelError(WindrowError, ValueError):
    """The model cannot be fitted to the data."""

    code = "model"


class FormatError(WindrowError, ValueError):
    """A study, a model or another stored file is malformed or has an unknown version."""

    code = "format"


class FileError(WindrowError, OSError):
    """A file cannot be read or written."""

    code = "file"


class MissingFileError(FileError, FileNotFoundError):
    """A file does not exist."""


class InternalError(WindrowError, RuntimeError):
    """A bug in Windrow. Later calls are not affected."""

    code = "internal"


class WindrowWarning(UserWarning):
    """A reason to read a result with care. Its text starts with its code, for ``warnings.filterwarnings``."""

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


_ERROR_CLASSES: dict[str, type[WindrowError]] = {
    "not-found": MissingFileError,
    **{cls.code: cls for cls in WindrowError.__subclasses__()},
}


def create_error(
    code: str,
    message: str,
    keyword: str | None = None,
    source: str | None = None,
    line: int | None = None,
    column: str | None = None,
) -> WindrowError:
    """Create the exception for ``code``. The extension module calls this too."""
    row, message, keyword = None, escape_keywords(message), keyword and escape_keyword(keyword)
    if source is not None and (match := _MEMORY_INPUT.fullmatch(source)):
        keyword = keyword or match["keyword"]
        if not match["is_file"]:
            message = replace_lines_with_rows(message)
            row = line - _FIRST_ROW_LINE if line is not None and line >= _FIRST_ROW_LINE else None
            line = None
    error = _ERROR_CLASSES.get(code, InternalError)(message)
    error.keyword, error.source, error.column, error.row, error.line = keyword, source, column, row, line
    return error


def escape_keyword(name: str) -> str:
    """``name`` as an argument can have it: a word that Python reserves gets an underscore."""
    return f"{name}_" if iskeyword(name) else name


def escape_keywords(message: str) -> str:
    """Apply ``escape_keyword`` to each keyword that ``message`` names."""
    return re.sub(r"(?<=`)\w+(?==`)", lambda match: escape_keyword(match[0]), message)


def replace_lines_with_rows(message: str) -> str:
    """Replace each line number in ``message`` with the position of that row in a frame."""

    def replace(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        row = int(match[1]) - _FIRST_ROW_LINE
        text = f"row {row}" if row >= 0 else "the header"
        return text.capitalize() if match[0][0].isupper() else text

    return _QUOTE_OR_LINE.sub(replace, message)


def emit_warnings(codes_and_messages: Iterable[tuple[str, str]]) -> None:
    """Issue each warning at the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    stack_level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, stack_level = frame.f_back, stack_level + 1
    for code, message in codes_and_messages:
        warnings.warn(WindrowWarning(code, escape_keywords(message)), stacklevel=stack_level)


def import_optional(module: str, feature: str, distribution: str | None = None) -> ModuleType:
    """Import ``module``, or raise an ImportError that names the ``distribution`` that ``feature`` needs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        name = distribution or module
        raise ModuleNotFoundError(f"{feature} needs {name}: pip install {name}", name=module) from error
