"""NUTS for Normal(mu, sigma), with mu ~ Normal(70, 15) and sigma ~ HalfNormal(50)."""

import pymc as pm

import samplers
from common import add_input, measure, parser

PEERS = {"pymc": samplers.pymc_run, "nutpie": samplers.nutpie_run}


def main() -> None:
    cli = parser(__doc__, PEERS)
    add_input(cli)
    samplers.add_options(cli)
    args = cli.parse_args()
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 70, 15), pm.HalfNormal("sigma", 50), observed=args.input)
    measure(args, PEERS[args.peer](model, args), lambda fit: samplers.describe(fit, ["mu", "sigma"]))


if __name__ == "__main__":
    main()
