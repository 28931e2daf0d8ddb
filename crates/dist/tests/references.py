"""Writes the values that the tests compare with. Needs SciPy and empiricaldist 0.10."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from empiricaldist import Pmf
from scipy import stats

Record = dict[str, Any]

PROBABILITIES = [1e-9, 0.03, 0.5, 0.9, 1 - 1e-7]
SAMPLE = [1, 2, 2, 3, 5, 5, 5, 8, 13, 2.5]
OTHER = [0.5, 1, 2, 2, 4]
WEIGHTS = [1, 2, 0.5, 4, 1, 1, 3, 0.25, 0.1, 2]
LAWS = {
    "normal(80,8)": stats.norm(80, 8),
    "half-normal(50)": stats.halfnorm(scale=50),
    "lognormal(4.3,0.5)": stats.lognorm(0.5, scale=np.exp(4.3)),
    "exponential(0.25)": stats.expon(scale=4),
    "uniform(-2,5)": stats.uniform(-2, 7),
    "half-cauchy(3)": stats.halfcauchy(scale=3),
    **{f"gamma({a},0.5)": stats.gamma(a, scale=2) for a in [0.1, 1, 2, 150, 20000]},
    **{f"inverse-gamma({a},3)": stats.invgamma(a, scale=3) for a in [0.5, 1.5, 151]},
    **{f"beta({a},{b})": stats.beta(a, b) for a, b in [(0.1, 2), (2, 5), (3, 1e9), (1e6, 1e6), (2e6, 7e6)]},
    **{f"student-t({n},1,2)": stats.t(n, 1, 2) for n in [0.5, 1, 2, 9, 1e8]},
    **{f"poisson({mean})": stats.poisson(mean) for mean in [0.01, 3, 5000]},
    **{f"negative-binomial({m},{k})": stats.nbinom(k, k / (k + m)) for m, k in [(4, 0.3), (900, 25)]},
    **{f"binomial({n},{p})": stats.binom(n, p) for n, p in [(10, 0.3), (100000, 0.999)]},
}


def finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def law_record(law: Any) -> Record:
    x = law.ppf(PROBABILITIES)
    ln_density = law.logpdf(x) if hasattr(law, "logpdf") else law.logpmf(x)
    curves = {"p": PROBABILITIES, "x": x, "cdf": law.cdf(x), "survival": law.sf(x), "ln_density": ln_density}
    return curves | {"mean": finite(law.mean()), "sd": finite(law.std())}


def points(form: Any) -> Record:
    return {"values": form.qs, "probabilities": form.ps}


def discrete_records() -> Record:
    a, b = Pmf.from_seq(SAMPLE), Pmf.from_seq(OTHER)
    levels = [0, 0.05, 0.25, 0.55, 0.85, 0.95]
    return {
        "sample": SAMPLE,
        "other": OTHER,
        **{form: points(getattr(a, f"make_{form}")()) for form in ["pmf", "cdf", "surv", "tail", "hazard"]},
        **{name: points(getattr(a, f"{name}_dist")(b)) for name in ["add", "sub", "mul", "div"]},
        **{name: points(getattr(a, f"{name}_dist")(3)) for name in ["max", "min"]},
        "comparisons": [getattr(a, f"prob_{name}")(b) for name in ["gt", "lt", "ge", "le", "eq", "ne"]],
        "moments": [a.mean(), a.var(), a.std(), a.mode()],
        "quantiles": {"p": levels, "x": a.quantile(levels)},
    }


def kde_record(weights: list[float] | None) -> Record:
    kde = stats.gaussian_kde(SAMPLE, weights=weights)
    return {
        "weights": weights,
        "bandwidth": kde.covariance[0, 0] ** 0.5,
        "density": kde(np.linspace(-2, 16, 7)),
    }


def main() -> None:
    records = {name: law_record(law) for name, law in LAWS.items()} | discrete_records()
    records |= {"kde": kde_record(None), "weighted_kde": kde_record(WEIGHTS)}
    lines = (f'"{name}": {json.dumps(record, default=np.ndarray.tolist)}' for name, record in records.items())
    Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
