"""Simulate every tree's fruit count and fruit weight; total them for each draw."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.random import SFC64, Generator

from common import CORES, Answer, Array, Run, measure, parser

Normals = Callable[[Generator, Array, Array], None]
Totals = tuple[Array, Array]  # fruit count, kilograms

COUNT, GRAMS = (80.0, 8.0), (150.0, 15.0)  # mean, standard deviation
CHUNK = 32_768  # trees at a time, so that the buffer stays in cache


def parameters(log: bool) -> Array:
    """Location and scale of count, then of weight; lognormals keep the same moments."""
    mean, sd = np.array([COUNT, GRAMS]).T
    if log:
        sd = np.sqrt(np.log1p((sd / mean) ** 2))
        mean = np.log(mean) - sd**2 / 2
    return np.column_stack([mean, sd])


def threaded(fill: Callable[[Generator, Array], None], draws: int) -> Run:
    """Give each core its own SFC64 stream and its share of the (draws, 2) totals."""
    pool = ThreadPoolExecutor(CORES)

    def run(seed: int) -> Totals:
        out = np.empty((draws, 2))
        list(pool.map(fill, Generator(SFC64(seed)).spawn(CORES), np.array_split(out, CORES)))
        return out[:, 0], out[:, 1]

    return run


def numpy_normals(rng: Generator, x: Array, laws: Array) -> None:
    rng.standard_normal(out=x)
    x *= laws[:, 1:]
    x += laws[:, :1]


def chunked(draws: int, trees: int, log: bool, normals: Normals = numpy_normals) -> Run:
    laws = parameters(log)
    rows = max(1, CHUNK // trees)

    def fill(rng: Generator, out: Array) -> None:
        buffer = np.empty((rows, 2, trees))
        for first in range(0, len(out), rows):
            part = out[first : first + rows]
            x = buffer[: len(part)]
            normals(rng, x, laws)
            if log:
                np.exp(x, out=x)
            part[:, 0] = x[:, 0].sum(1)
            part[:, 1] = np.einsum("ij,ij->i", x[:, 0], x[:, 1]) / 1000

    return threaded(fill, draws)


def numpy_exact(draws: int, trees: int, log: bool) -> Run:
    """The same joint law from three variates a draw, whatever the number of trees."""
    if log:
        raise SystemExit("numpy-exact holds for the normal family only")

    def run(seed: int) -> Totals:
        rng = Generator(SFC64(seed))
        total = rng.normal(trees * COUNT[0], np.sqrt(trees) * COUNT[1], draws)
        squares = total**2 / trees + COUNT[1] ** 2 * rng.chisquare(trees - 1, draws)
        return total, rng.normal(GRAMS[0] * total, GRAMS[1] * np.sqrt(squares)) / 1000

    return run


def numba_parallel(draws: int, trees: int, log: bool) -> Run:
    """Threads with a Generator each, which beats Numba's own np.random under prange."""
    import numba

    def normals(rng: Generator, x: Array, laws: Array) -> None:
        for row in x:
            for side, (loc, scale) in enumerate(laws):
                for tree in range(trees):
                    row[side, tree] = loc + scale * rng.standard_normal()

    def fused(rng: Generator, out: Array) -> None:
        for row in range(len(out)):
            total = weight = 0.0
            for _ in range(trees):
                count = COUNT[0] + COUNT[1] * rng.standard_normal()
                total += count
                weight += count * (GRAMS[0] + GRAMS[1] * rng.standard_normal())
            out[row] = total, weight / 1000

    # Lognormals go through a buffer, because NumPy's exp is vectorised and Numba's is not.
    jit = numba.njit(nogil=True, fastmath=True)
    return chunked(draws, trees, log, jit(normals)) if log else threaded(jit(fused), draws)


def jax_jit(draws: int, trees: int, log: bool) -> Run:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_num_cpu_devices", CORES)
    loc, scale = jnp.asarray(parameters(log).T[:, :, None])

    def one_draw(key: Any) -> tuple[Any, Any]:
        x = loc + scale * jax.random.normal(key, (2, trees))
        count, grams = jnp.exp(x) if log else x
        return count.sum(), (count * grams).sum() / 1000

    def share(key: Any) -> tuple[Any, Any]:
        keys = jax.random.split(key, -(-draws // CORES))
        return jax.lax.map(one_draw, keys, batch_size=max(1, CHUNK // trees))

    shares = jax.pmap(share)

    def run(seed: int) -> Totals:
        count, weight = shares(jax.random.split(jax.random.key(seed), CORES))
        return np.asarray(count).ravel()[:draws], np.asarray(weight).ravel()[:draws]

    return run


def describe(totals: Totals) -> Answer:
    """The mean and standard deviation of each total, which is as good as normal."""
    estimates = []
    for total in totals:
        error = float(total.std() / total.size**0.5)
        estimates += [(float(total.mean()), error), (float(total.std(ddof=1)), error / 2**0.5)]
    return Answer(estimates)


PEERS: dict[str, Callable[[int, int, bool], Run]] = {
    "numba": numba_parallel,
    "numpy": chunked,
    "numpy-exact": numpy_exact,
    "jax": jax_jit,
}


def main() -> None:
    cli = parser(__doc__, PEERS)
    cli.add_argument("--draws", type=int, default=1_000)
    cli.add_argument("--trees", type=int, default=1_800)
    cli.add_argument("--family", choices=["normal", "lognormal"], default="normal")
    args = cli.parse_args()
    measure(args, PEERS[args.peer](args.draws, args.trees, args.family == "lognormal"), describe)


if __name__ == "__main__":
    main()
