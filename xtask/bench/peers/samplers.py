"""Drivers of the samplers. Each compiles once and returns a run, which includes the tuning."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

import numpy as np

from common import CORES, Answer, Array, Run

Fit = dict[str, Array]  # for each variable, its draws by chain, draw[, component]

CHAINS = 4


def add_options(cli: ArgumentParser) -> None:
    cli.add_argument("--draws", type=int, default=1_000, help="kept draws in each of the four chains")
    cli.add_argument("--tune", type=int, default=500, help="warm-up iterations in each chain")


def from_tree(tree: Any, model: Any) -> Fit:
    return {variable.name: tree["posterior"][variable.name].values for variable in model.free_RVs}


def pymc_run(model: Any, args: Namespace) -> Run:
    """PyMC's own NUTS, not nutpie, which it would pick if installed."""
    import pymc as pm

    starts, step = pm.init_nuts(
        init="jitter+adapt_diag", chains=CHAINS, model=model, random_seed=1, quiet=True
    )

    def run(seed: int) -> Fit:
        tree = pm.sample(
            args.draws, tune=args.tune, chains=CHAINS, cores=CORES, model=model, step=step,
            initvals=starts, random_seed=seed, nuts_sampler="pymc", mp_ctx="fork",
            quiet=True, compute_convergence_checks=False,
        )  # fmt: skip
        return from_tree(tree, model)

    return run


def nutpie_run(model: Any, args: Namespace) -> Run:
    import nutpie

    compiled = nutpie.compile_pymc_model(model, freeze_model=True)

    def run(seed: int) -> Fit:
        tree = nutpie.sample(
            compiled, draws=args.draws, tune=args.tune, chains=CHAINS, cores=CORES, seed=seed + 1,
            adaptation="diag", save_warmup=False, progress_bar=False,
        )  # fmt: skip
        return from_tree(tree, model)

    return run


def numpyro_run(model: Callable[[], None], start: dict[str, Array], dense: bool, args: Namespace) -> Run:
    """One pmap over whole chains, because calling MCMC.run again would compile again."""
    import jax
    from numpyro.infer import MCMC, NUTS, init_to_value

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_num_cpu_devices", CHAINS)

    def chain(key: Any) -> Any:
        kernel = NUTS(
            model, dense_mass=dense, init_strategy=init_to_value(values=start),
            regularize_mass_matrix=False,  # the default shrinkage swamps narrow posteriors
        )  # fmt: skip
        mcmc = MCMC(kernel, num_warmup=args.tune, num_samples=args.draws, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples()

    chains = jax.pmap(chain)
    return lambda seed: jax.device_get(chains(jax.random.split(jax.random.key(seed), CHAINS)))


def describe(fit: Fit, names: list[str]) -> Answer:
    """The posterior means of `names`, and their worst bulk ESS."""
    import arviz as az

    columns = np.dstack([fit[name] for name in names])
    estimates = zip(columns.mean((0, 1)).tolist(), az.mcse(columns).tolist(), strict=True)
    return Answer(list(estimates), float(az.ess(columns, method="bulk").min()))
