"""Drawing training faces by weight."""

import numpy as np

from edgefer.edge.core.arrays import Array


class Sampler:
    """Draws an index with a chance in proportion to its weight, faster than `Generator.choice`."""

    def __init__(self, weights: Array) -> None:
        self._cumulative = np.cumsum(weights, dtype=np.float64)

    def __call__(self, rng: np.random.Generator) -> int:
        return int(self._cumulative.searchsorted(rng.random() * self._cumulative[-1]))
