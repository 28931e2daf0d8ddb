"""A scikit-learn estimator."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._commands import mixture
from ._mixture import MixtureResult, Predictions

_ARRAY_CHECKS: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


class Mixture(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """A Bayesian mixture that chooses its number of groups, with the interface of ``GaussianMixture``.

    It fits ``windrow.mixture`` to every column of X. NaN is a missing value.

    Parameters
    ----------
    n_components
        The number of groups, each of one component. By default the data choose it.
    family
        The family of the components, as for ``windrow.mixture``. By default the data choose it.
    random_state
        The seed of the chains, or a ``RandomState`` that supplies one. None is seed 1.
    options
        Further keywords of ``windrow.mixture``, such as ``{"max_components": 5}``.

    Attributes
    ----------
    n_components_
        The number of groups. Extra zeros, if the model has them, are the last one.
    weights_, means_, covariances_
        The moments of the training rows, each weighted by its probability of the group. Their shapes are
        those of ``GaussianMixture(covariance_type="full")``.
    labels_
        The most probable group of each training row.
    converged_
        Whether the chains converged.
    result_
        The ``MixtureResult``, with credible intervals, draws and the report.
    """

    n_components_: int
    weights_: NDArray[np.float64]
    means_: NDArray[np.float64]
    covariances_: NDArray[np.float64]
    labels_: NDArray[np.int64]
    converged_: bool
    result_: MixtureResult

    def __init__(
        self,
        n_components: int | None = None,
        *,
        family: str | None = None,
        random_state: int | np.random.RandomState | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.n_components = n_components
        self.family = family
        self.random_state = random_state
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit the mixture to the rows of ``X``. ``y`` is ignored."""
        rows = validate_data(self, X, ensure_min_samples=2, **_ARRAY_CHECKS)
        headers = self._choose_headers(rows.shape[1])
        seed = self.random_state
        if not isinstance(seed, Integral | None):
            seed = check_random_state(seed).randint(2**31)
        keywords: dict[str, Any] = {"components": self.n_components, "family": self.family, "seed": seed}
        keywords |= {"column": {"value": headers}, "keep_lines": "2-"}
        self.result_ = mixture(dict(zip(headers, rows.T, strict=True)), **keywords, **(self.options or {}))
        predictions = self.result_._score_rows(rows, adds_moments=True)
        self.weights_, self.means_ = predictions["weights"], predictions["means"]
        self.covariances_, self.labels_ = predictions["covariances"], predictions["labels"]
        self.n_components_, self.converged_ = len(self.weights_), self.result_.converged
        return self

    def fit_predict(self, X: Any, y: object = None) -> NDArray[np.int64]:
        """Fit the mixture, and return the most probable group of each row."""
        return self.fit(X).labels_.copy()

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Return the most probable group of each row, from 0. An empty or impossible row gets -1."""
        return self._predict(X).labels

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each row's posterior probability of each group."""
        return self._predict(X).probabilities

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """Return each row's log posterior predictive density, or its log probability for counts."""
        return self._predict(X).log_densities

    def score(self, X: Any, y: object = None) -> float:
        """Return the mean of ``score_samples`` over the rows that have a value."""
        return float(np.nanmean(self.score_samples(X)))

    def _predict(self, X: Any) -> Predictions:
        check_is_fitted(self)
        return self.result_.predict(validate_data(self, X, reset=False, **_ARRAY_CHECKS))

    def _choose_headers(self, column_count: int) -> list[str]:
        """The features' names, if a table's reader can tell them from each other and from numbers."""
        names = [name.strip() for name in getattr(self, "feature_names_in_", [])]
        keys = {"".join(filter(str.isalnum, name.partition("(")[0].casefold())) for name in names}
        is_usable = len(keys) == column_count and all(key[:1].isalpha() for key in keys)
        return names if is_usable else [f"x{index}" for index in range(column_count)]
