"""Neighbourhood components analysis of frames (Goldberger et al. 2004)."""

from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NeighborhoodComponentsAnalysis

from edgefer.edge.core.arrays import Array
from edgefer.export.classical.sampling import even_chances

FRAMES = 1000
"""Its cost grows with the square of this."""
PRINCIPAL_COMPONENTS = 100
ITERATIONS = 10
SHRINKAGE = 0.1


def fit_nca(
    clips: Sequence[Array], labels: Array, components: int, seed: int
) -> tuple[Array, Array]:
    """Weights and bias that give `components` values of unit variance, from a sample of frames.

    It works within the principal components: with as many features as frames, it would overfit.
    """
    rng = np.random.default_rng(seed)
    chosen = rng.choice(len(clips), FRAMES, p=even_chances(labels))
    frames = np.stack([rng.choice(clips[index]) for index in chosen]).astype(np.float32)
    frames += rng.normal(0, 1e-3 * frames.std() + 1e-9, frames.shape)  # full rank from few clips
    pca = PCA(
        min(PRINCIPAL_COMPONENTS, frames.shape[1]), svd_solver="randomized", random_state=seed
    )
    principal = pca.fit_transform(frames).astype(float)
    nca = NeighborhoodComponentsAnalysis(
        init=_start(principal, labels[chosen], components).T, max_iter=ITERATIONS
    )
    weights = pca.components_.T @ nca.fit(principal, labels[chosen]).components_.T
    weights /= (frames @ weights).std(axis=0)
    return weights.astype(np.float32), (-pca.mean_ @ weights).astype(np.float32)


def _start(principal: Array, labels: Array, components: int) -> Array:
    """Fisher's directions, then the principal ones; from those alone it would miss a quiet one."""
    fisher = LinearDiscriminantAnalysis("eigen", shrinkage=SHRINKAGE).fit(principal, labels)
    directions = np.hstack([fisher.scalings_[:, : labels.max()], np.eye(principal.shape[1])])
    directions = directions[:, :components]
    return np.asarray(directions / (principal @ directions).std(axis=0))
