"""The result of each command."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ._mixture import MixtureResult
from ._records import BlockPlan, ChosenTree, Comparison, Measures, Parameter, Record, Totals
from ._result import Result


def _list_measure_rows(totals: Mapping[str, Any], **labels: Any) -> Iterator[dict[str, Any]]:
    for quantity in ("fruit", "weight_kg"):
        if totals[quantity] is not None:
            yield {**labels, "quantity": quantity, **totals[quantity]}


class EstimateResult(Result, Totals):
    """The harvest of the farm, with that of each block and variety."""

    blocks: dict[str, Totals]
    varieties: dict[str, Totals]
    level: float

    def _list_summary_rows(self) -> Sequence[Mapping[str, Any]]:
        rows = list(_list_measure_rows(self, scope="farm", name=""))
        for scope, parts in (("variety", self.varieties), ("block", self.blocks)):
            for name, totals in parts.items():
                rows += _list_measure_rows(totals, scope=scope, name=name)
        return rows

    def _get_arviz_draws(self) -> Mapping[str, Any]:
        def rename(name: str) -> str:
            quantity, _, label = name.partition("[")
            if label and label[:-1] not in self.blocks:
                return f"variety_{quantity}[{label.removeprefix('variety=')}"
            return f"block_{name}" if label else name

        return {rename(name): values for name, values in self._require_draws().items()}

    def _get_axis_names(self, variable: str) -> Sequence[str]:
        return [variable.partition("_")[0]]


class PlanResult(Result):
    """The trees to count, in walking order."""

    sample: int
    counted: int
    trees: int
    precision: Record | None
    blocks: dict[str, BlockPlan]
    chosen: list[ChosenTree]

    def _list_summary_rows(self) -> Sequence[Mapping[str, Any]]:
        return [{key: value for key, value in tree.items() if value is not None} for tree in self.chosen]


class SimulateResult(Result, Measures):
    """The totals of the simulated harvests."""

    trees: int
    level: float

    def _list_summary_rows(self) -> Sequence[Mapping[str, Any]]:
        return list(_list_measure_rows(self))


class DiagnoseResult(Result):
    """The convergence diagnostics of each parameter."""

    converged: bool
    chains: int
    divergences: int | None
    parameters: dict[str, Parameter]
    level: float

    def _list_summary_rows(self) -> Sequence[Mapping[str, Any]]:
        return [{"parameter": name, **parameter} for name, parameter in self.parameters.items()]


class ReviewResult(Result):
    """A forecast beside what was delivered. ``farm`` is None unless every block has deliveries."""

    season: str
    farm: Comparison | None
    varieties: dict[str, Comparison]
    blocks: dict[str, Comparison]
    level: float

    def _list_summary_rows(self) -> Sequence[Mapping[str, Any]]:
        scopes = {
            "farm": {"": self.farm} if self.farm else {},
            "variety": self.varieties,
            "block": self.blocks,
        }
        return [
            {"scope": scope, "name": name, **comparison}
            for scope, comparisons in scopes.items()
            for name, comparison in comparisons.items()
        ]


_RESULT_CLASSES: dict[str, type[Result]] = {
    "diagnose": DiagnoseResult,
    "estimate": EstimateResult,
    "mixture": MixtureResult,
    "plan": PlanResult,
    "review": ReviewResult,
    "simulate": SimulateResult,
}


def get_result_class(command: str) -> type[Result]:
    """The class of the results of ``command``. The base class serves any command."""
    return _RESULT_CLASSES.get(command, Result)
