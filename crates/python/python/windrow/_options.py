"""Python values as the text that the command's options take."""

from collections.abc import Iterable
from datetime import date, datetime, time
from numbers import Integral, Number
from typing import Any

from ._errors import create_error


def format_option(keyword: str, value: Any) -> bool | str | list[str]:
    """Convert ``value`` to a flag, one text, or a list of texts for a repeated option."""
    if isinstance(value, bool) or (getattr(value, "ndim", None) == 0 and value.dtype == bool):
        return bool(value)
    if hasattr(value, "items"):
        pairs = ((name, item) for name, items in value.items() for item in _list_values(items))
        return [f"{format_value(keyword, name)}={format_value(keyword, item)}" for name, item in pairs]
    if _is_collection(value):
        return [format_value(keyword, item) for item in value]
    return format_value(keyword, value)


def format_setting(keyword: str, value: Any) -> str | None:
    """Convert the value of ``seed``, ``level`` or ``threads``."""
    return None if value is None else format_value(keyword, value)


def format_value(keyword: str, value: Any) -> str:
    """Convert one value. A float keeps all its digits, and None in a pair or a range is blank."""
    if value is None:
        return ""
    if isinstance(value, str | bool | Integral):
        return str(value)
    if _is_range(value):
        return "..".join(format_value(keyword, end) for end in value)
    if isinstance(value, date):
        return format_date(value)
    if isinstance(value, Number) or getattr(value, "ndim", None) == 0:
        # A whole number that is stored as a float, as a sum in pandas often is, must parse as a count.
        return str(value).removesuffix(".0")
    message = f"invalid value for `{keyword}=`: it takes numbers or text, not {type(value).__name__}"
    raise create_error("option", message, keyword)


def format_date(value: date) -> str:
    """The ISO form of ``value``, without a time of midnight."""
    is_midnight = isinstance(value, datetime) and value.time() == time()
    return value.strftime("%Y-%m-%d") if is_midnight else str(value)


def _is_range(value: Any) -> bool:
    return (
        isinstance(value, tuple)
        and len(value) == 2
        and all(end is None or isinstance(end, Number) for end in value)
    )


def _is_collection(value: Any) -> bool:
    is_scalar = isinstance(value, str | bytes) or _is_range(value) or getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not is_scalar and not hasattr(value, "items")


def _list_values(value: Any) -> Iterable[Any]:
    return list(value) if _is_collection(value) else [value]
