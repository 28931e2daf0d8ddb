"""The number of normal components, from 1 to 9, with the least BIC."""

import numpy as np
from sklearn.mixture import GaussianMixture

from common import Answer, add_input, measure, parser

MAX_COMPONENTS = 9


def main() -> None:
    cli = parser(__doc__, ["scikit-learn"])
    add_input(cli)
    args = cli.parse_args()
    rows = args.input[:, None]

    def run(seed: int) -> int:
        models = (GaussianMixture(count, random_state=seed) for count in range(1, MAX_COMPONENTS + 1))
        return 1 + int(np.argmin([model.fit(rows).bic(rows) for model in models]))

    measure(args, run, lambda _: Answer([]))


if __name__ == "__main__":
    main()
