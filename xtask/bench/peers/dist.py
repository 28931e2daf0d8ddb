"""Discrete distributions and kernel density estimates.

pmf, cdf: tabulate the input.
draws: a million draws from the Pmf that has the input as its masses on 0, 1, 2 and so on.
add: the sum of two such Pmfs.
kde: a Gaussian kernel with Scott's bandwidth, at 1,024 points.
"""

from collections.abc import Callable

import numpy as np

from common import Answer, Array, add_input, exact, measure, parser

Jobs = dict[str, Callable[[], Array]]

DRAWS = 1_000_000
KDE_AXIS = np.linspace(30, 130, 1_024)


def empiricaldist_jobs(x: Array) -> Jobs:
    from empiricaldist import Cdf, Pmf

    pmf = Pmf(x, np.arange(x.size))
    return {
        "pmf": lambda: Pmf.from_seq(x).ps,
        "cdf": lambda: Cdf.from_seq(x).ps,
        "draws": lambda: pmf.choice(DRAWS),
        "add": lambda: pmf.add_dist(pmf).ps,
    }


def numpy_jobs(x: Array) -> Jobs:
    def tabulate() -> tuple[Array, Array]:
        if x.dtype.kind == "f":
            return np.unique(x, return_counts=True)
        counts = np.bincount(x)
        return np.flatnonzero(counts), counts[counts > 0]

    rng = np.random.Generator(np.random.SFC64(1))
    return {
        "pmf": lambda: tabulate()[1] / x.size,
        "cdf": lambda: tabulate()[1].cumsum() / x.size,
        "draws": lambda: rng.permutation(np.repeat(np.arange(x.size), rng.multinomial(DRAWS, x))),
        "add": lambda: np.convolve(x, x),
    }


def scipy_jobs(x: Array) -> Jobs:
    from scipy.signal import fftconvolve
    from scipy.stats import gaussian_kde
    from scipy.stats.sampling import DiscreteGuideTable

    rng = np.random.Generator(np.random.SFC64(1))
    return {
        "draws": lambda: DiscreteGuideTable(x, guide_factor=3, random_state=rng).rvs(DRAWS),
        "add": lambda: fftconvolve(x, x),
        "kde": lambda: gaussian_kde(x)(KDE_AXIS),
    }


def kdepy_jobs(x: Array) -> Jobs:
    from KDEpy import FFTKDE

    return {"kde": lambda: FFTKDE(bw=x.std(ddof=1) * x.size**-0.2).fit(x).evaluate(KDE_AXIS)}


def describe(workload: str, result: Array) -> Answer:
    if workload == "draws":
        return Answer([(float(result.mean()), float(result.std() / result.size**0.5))])
    if workload == "kde":
        return exact(result[[300, 512, 700]])
    return exact([result.size, result.sum(), (np.arange(result.size) * result).sum()])


PEERS = {"empiricaldist": empiricaldist_jobs, "numpy": numpy_jobs, "scipy": scipy_jobs, "kdepy": kdepy_jobs}


def main() -> None:
    cli = parser(__doc__, PEERS)
    cli.add_argument("workload", choices=["pmf", "cdf", "draws", "add", "kde"])
    add_input(cli)
    cli.add_argument("--integers", action="store_true", help="give the peer the input as integers")
    args = cli.parse_args()
    jobs = PEERS[args.peer](args.input.astype(np.int64) if args.integers else args.input)
    if args.workload not in jobs:
        cli.error(f"{args.peer} has no {args.workload}")
    job = jobs[args.workload]
    measure(args, lambda _: job(), lambda result: describe(args.workload, result))


if __name__ == "__main__":
    main()
