"""The objects of a result's JSON, with their keys as typed attributes."""

import functools
import typing
from collections.abc import Iterator, Mapping
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any


class Record(Mapping[str, Any]):
    """A read-only JSON object. Each key is also an attribute, of the type that a subclass declares for it."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def __getitem__(self, key: str) -> Any:
        return _convert_value(self._fields[key], get_field_types(type(self)).get(key))

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self._fields)})

    def __repr__(self) -> str:
        def format_field(key: str) -> str:
            return f"{key}={self[key]:.6g}" if isinstance(self[key], float) else f"{key}={self[key]!r}"

        return f"{type(self).__name__}({', '.join(map(format_field, self))})"

    # Hidden from type checkers, which then report a misspelt attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            field_types = get_field_types(type(self))
            if not name.startswith("_") and name in self._fields:
                value = self[name]
            elif not name.startswith("_") and name in field_types:
                # The JSON omits some keys whose value is empty.
                container = typing.get_origin(field_types[name])
                value = container() if container in (dict, list) else None
            else:
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}", name=name, obj=self)
            return vars(self).setdefault(name, value)


@functools.cache
def get_field_types(cls: type) -> dict[str, Any]:
    """The annotations of ``cls`` and its bases."""
    return typing.get_type_hints(cls)


def _convert_value(value: Any, annotation: Any) -> Any:
    if isinstance(annotation, UnionType):
        annotation = next(member for member in annotation.__args__ if member is not NoneType)
    item_type = (typing.get_args(annotation) or [None])[-1]
    if isinstance(value, list):
        return [_convert_value(item, item_type) for item in value]
    if not isinstance(value, dict):
        return value
    if annotation is Summary and all(isinstance(item, dict) for item in value.values()):
        return {column: Summary(item) for column, item in value.items()}
    if typing.get_origin(annotation) is dict:
        return {key: _convert_value(item, item_type) for key, item in value.items()}
    return (annotation if isinstance(annotation, type) and issubclass(annotation, Record) else Record)(value)


class Summary(Record):
    """A distribution. ``lower`` and ``upper`` bound its credible interval at the result's ``level``."""

    mean: float | None
    sd: float | None
    median: float
    lower: float
    upper: float


class Parameter(Summary):
    """A parameter's summary, with the convergence diagnostics that are defined for its draws."""

    rhat: float | None
    ess_bulk: float | None
    ess_tail: float | None
    mcse_mean: float | None


class WarningRecord(Record):
    """A warning, with options named as the command names them."""

    code: str
    message: str


class Measures(Record):
    """A number of fruit and their weight. Either is None if the sample does not give it."""

    fruit: Summary | None
    weight_kg: Summary | None


class Amounts(Record):
    """One figure for each measure."""

    fruit: float | None
    weight_kg: float | None


class Contract(Record):
    """The probability of packing an amount."""

    chance: float


class Containers(Record):
    """How many containers are likely to be needed, and how many are enough at the stated assurance."""

    likely: float
    enough: float


class Decisions(Record):
    """The answers to ``assurance``, ``contract``, ``bin``, ``tray`` and ``precision``."""

    assurance: float
    at_least: Amounts
    contract: Contract | None
    containers: Containers | None
    advice: Record | None


class Grade(Measures):
    """One size class. ``fraction`` is of the picked fruit, by number."""

    fraction: Summary
    picked: Measures
    cartons: Summary | None
    revenue: Summary | None


class Totals(Measures):
    """The harvest of a farm, a variety or a block, after all factors."""

    picked: Measures
    gross: Measures | None
    per_hectare: Measures | None
    grades: dict[str, Grade]
    forecast: Amounts
    fruit_grams: Summary | None
    trees: int
    sampled: int
    hectares: float | None
    decisions: Decisions


class Comparison(Record):
    """A forecast's median and interval beside the delivered weight. ``error`` is actual / forecast - 1."""

    forecast_kg: float
    lower_kg: float
    upper_kg: float
    actual_kg: float
    error: float | None
    within_range: bool


class Group(Record):
    """One group of a mixture. ``components`` has the numbers of its components, from 1.

    In a fit of several columns, ``mean`` and ``sd`` hold a summary for each, as in ``group.mean["length"]``.
    """

    share: Summary
    mean: Summary
    sd: Summary
    components: list[int]


class ChosenTree(Record):
    """A tree to count, with its inclusion probability."""

    tree: str
    block: str | None
    row: str | None
    position: str | None
    probability: float


class BlockPlan(Record):
    """A block's part of a plan."""

    trees: int
    counted: int
    chosen: int
    probability: float
