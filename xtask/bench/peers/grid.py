"""The grid posterior of Normal(mu, sigma), with both marginal means.

Priors: mu ~ Normal(70, 15) on 20 to 120, and sigma ~ Normal(10, 3) on 1 to 21.
"""

import numpy as np

from common import Array, add_input, exact, measure, parser


def log_priors(mu: Array, sigma: Array) -> tuple[Array, Array]:
    return -0.5 * ((mu - 70) / 15) ** 2, -0.5 * ((sigma - 10) / 3) ** 2


def log_sum(mu: Array, sigma: Array, y: Array) -> Array:
    """Add log densities over a cube of (mu, sigma, observation)."""
    from scipy.stats import norm

    joint = norm.logpdf(y, mu[:, None, None], sigma[:, None]).sum(-1) + np.add.outer(*log_priors(mu, sigma))
    return np.exp(joint - joint.max())


def sufficient(mu: Array, sigma: Array, y: Array) -> Array:
    """From n, mean and variance, the log posterior is a rank-three matrix product."""
    prior_mu, prior_sigma = log_priors(mu, sigma)
    squares = y.size * (y.var() + (mu - y.mean()) ** 2)
    left = np.array([squares, prior_mu, np.ones_like(mu)])
    right = np.array([-0.5 / sigma**2, np.ones_like(sigma), prior_sigma - y.size * np.log(sigma)])
    joint = left.T @ right
    joint -= joint.max()
    np.maximum(joint, -600.0, out=joint)  # keeps exp off its slow underflow path
    return np.exp(joint, out=joint)


PEERS = {"log-sum": log_sum, "sufficient": sufficient}


def main() -> None:
    cli = parser(__doc__, PEERS)
    add_input(cli)
    cli.add_argument("--points", type=int, default=101, help="grid points on each axis")
    args = cli.parse_args()
    mu, sigma = np.linspace(20, 120, args.points), np.linspace(1, 21, args.points)

    def run(_: int) -> tuple[float, float]:
        joint = PEERS[args.peer](mu, sigma, args.input)
        joint /= joint.sum()
        return joint.sum(1) @ mu, joint.sum(0) @ sigma

    measure(args, run, exact)


if __name__ == "__main__":
    main()
