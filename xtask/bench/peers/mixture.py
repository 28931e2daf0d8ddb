"""A Poisson or normal mixture of two components, with weights ~ Dirichlet(1).

Poisson: rates (called "mean" here) ~ Exponential(1 / mean(y)).
Normal: means ~ Normal(mean(y), 2 sd(y)) and standard deviations ~ HalfNormal(sd(y)).
Every peer weights each distinct value by its frequency, which is its fastest form.
"""

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from typing import Any

import numpy as np

import samplers
from common import CORES, Answer, Array, Run, add_input, measure, parser
from samplers import CHAINS, Fit

K = 2


def start(y: Array) -> Array:
    """Every peer starts its component means at evenly spaced quantiles."""
    return np.quantile(y, (np.arange(K) + 0.5) / K) + 0.01 * np.arange(1, K + 1)


def log_terms(log: Any, x: Array, weight: Any, mean: Any, sd: Any) -> list[Any]:
    """Each component's weighted log density, up to a constant; Poisson if `sd` is None."""
    if sd is None:
        return [log(weight[j]) - mean[j] + x * log(mean[j]) for j in range(K)]
    return [log(weight[j] / sd[j]) - 0.5 * ((x - mean[j]) / sd[j]) ** 2 for j in range(K)]


def pymc_peer(y: Array, args: Namespace) -> Run:
    import pymc as pm
    import pytensor.tensor as pt

    x, frequency = np.unique(y, return_counts=True)
    with pm.Model() as model:
        weight, sd = pm.Dirichlet("weight", np.ones(K)), None
        if args.family == "poisson":
            mean = pm.Exponential("mean", 1 / y.mean(), shape=K, initval=start(y))
        else:
            mean = pm.Normal("mean", y.mean(), 2 * y.std(), shape=K, initval=start(y))
            sd = pm.HalfNormal("sd", y.std(), shape=K)
        pm.Potential("y", (frequency * reduce(pt.logaddexp, log_terms(pt.log, x, weight, mean, sd))).sum())
    return (samplers.pymc_run if args.peer == "pymc" else samplers.nutpie_run)(model, args)


def numpyro_peer(y: Array, args: Namespace) -> Run:
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro import distributions as dist

    x, frequency = np.unique(y, return_counts=True)

    def model() -> None:
        weight, sd = numpyro.sample("weight", dist.Dirichlet(jnp.ones(K))), None
        if args.family == "poisson":
            mean = numpyro.sample("mean", dist.Exponential(1 / y.mean()).expand([K]))
        else:
            mean = numpyro.sample("mean", dist.Normal(y.mean(), 2 * y.std()).expand([K]))
            sd = numpyro.sample("sd", dist.HalfNormal(y.std()).expand([K]))
        terms = log_terms(jnp.log, x, weight, mean, sd)
        top = jax.lax.stop_gradient(reduce(jnp.maximum, terms))  # faster than logaddexp
        numpyro.factor("y", (frequency * (top + jnp.log(sum(jnp.exp(t - top) for t in terms)))).sum())

    first = {"weight": np.full(K, 1 / K), "mean": start(y), "sd": np.full(K, y.std() / K)}
    return samplers.numpyro_run(model, first, args.peer == "numpyro-dense", args)


def gibbs_chain(x: Array, frequency: Array, mean: Array, steps: int, rng: np.random.Generator) -> Array:
    """Conjugate Gibbs for Poissons: split each value's frequency among the components."""
    rate = frequency.sum() / (x * frequency).sum()
    out, weight, mean = np.empty((steps, 2, K)), np.ones(K), mean.copy()
    p, rows, total = np.empty(K), np.empty(K), np.empty(K)
    for step in range(steps):
        slope, level = np.log(mean), np.log(weight) - mean
        rows[:] = total[:] = 0.0
        for v in range(len(x)):
            for j in range(K):
                p[j] = level[j] + x[v] * slope[j]
            top, left = p.max(), frequency[v]
            for j in range(K):
                p[j] = np.exp(p[j] - top)
            for j in range(K):
                n = rng.binomial(left, p[j] / p[j:].sum()) if left and j < K - 1 else left
                rows[j], total[j], left = rows[j] + n, total[j] + n * x[v], left - n
        for j in range(K):
            weight[j] = rng.standard_gamma(1 + rows[j])
            mean[j] = rng.standard_gamma(1 + total[j]) / (rate + rows[j])
        out[step, 0], out[step, 1] = weight / weight.sum(), mean
    return out


def numba_peer(y: Array, args: Namespace) -> Run:
    """A sampler written for this one model, not a library's feature."""
    import numba

    if args.family != "poisson":
        raise SystemExit("numba fits Poisson mixtures only")
    x, frequency = np.unique(y, return_counts=True)
    chain = partial(numba.njit(gibbs_chain, nogil=True), x, frequency, start(y), args.tune + args.draws)

    def run(seed: int) -> Fit:
        with ThreadPoolExecutor(CORES) as pool:
            out = np.array(list(pool.map(chain, np.random.Generator(np.random.SFC64(seed)).spawn(CHAINS))))
        return {"weight": out[:, args.tune :, 0], "mean": out[:, args.tune :, 1]}

    return run


def describe(fit: Fit) -> Answer:
    """Sorts each draw's components by their mean first."""
    order = fit["mean"].argsort(-1)
    ordered = {name: np.take_along_axis(draws, order, -1) for name, draws in fit.items()}
    return samplers.describe(ordered, [name for name in ["weight", "mean", "sd"] if name in fit])


PEERS = {
    "numpyro": numpyro_peer,
    "numpyro-dense": numpyro_peer,
    "nutpie": pymc_peer,
    "pymc": pymc_peer,
    "numba": numba_peer,
}


def main() -> None:
    cli = parser(__doc__, PEERS)
    add_input(cli)
    cli.add_argument("--family", choices=["poisson", "normal"], default="poisson")
    samplers.add_options(cli)
    args = cli.parse_args()
    measure(args, PEERS[args.peer](args.input, args), describe)


if __name__ == "__main__":
    main()
