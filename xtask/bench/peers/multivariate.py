"""The groups of the normal mixture with full covariances and 1 to 9 components that has the least BIC."""

import numpy as np
from sklearn.mixture import GaussianMixture

from common import Array, exact, measure, parser

MAX_COMPONENTS = 9


def main() -> None:
    cli = parser(__doc__, ["scikit-learn"])
    cli.add_argument("table", help="a CSV file of numbers under a header")
    args = cli.parse_args()
    rows = np.loadtxt(args.table, delimiter=",", skiprows=1)

    def run(seed: int) -> Array:
        counts = range(1, MAX_COMPONENTS + 1)
        models = [GaussianMixture(count, random_state=seed).fit(rows) for count in counts]
        return np.asarray(min(models, key=lambda model: model.bic(rows)).predict(rows))

    measure(args, run, exact)


if __name__ == "__main__":
    main()
