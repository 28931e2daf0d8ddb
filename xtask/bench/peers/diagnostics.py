"""Rank R-hat, bulk and tail ESS and the MCSE of the mean, for input laid out by parameter, chain and draw."""

from concurrent.futures import ThreadPoolExecutor

import arviz as az
import numpy as np

from common import CORES, Array, add_input, exact, measure, parser


def diagnose(draws: Array) -> Array:
    """Four diagnostics for each parameter of a (chain, draw[, parameter]) array."""
    tail = az.ess(draws, method="tail", prob=(0.05, 0.95))
    return np.array([az.rhat(draws), az.ess(draws, method="bulk"), tail, az.mcse(draws)])


def diagnose_in_threads(draws: Array) -> Array:
    with ThreadPoolExecutor(CORES) as pool:
        return np.column_stack(list(pool.map(diagnose, np.moveaxis(draws, -1, 0))))


PEERS = {"arviz": diagnose, "arviz-threads": diagnose_in_threads}


def main() -> None:
    cli = parser(__doc__, PEERS)
    add_input(cli)
    cli.add_argument("--chains", type=int, required=True)
    cli.add_argument("--parameters", type=int, required=True)
    args = cli.parse_args()
    draws = np.moveaxis(args.input.reshape(args.parameters, args.chains, -1), 0, -1)
    measure(args, lambda _: PEERS[args.peer](draws), lambda result: exact(result.T.ravel()))


if __name__ == "__main__":
    main()
