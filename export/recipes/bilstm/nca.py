"""Neighbourhood components analysis (NCA) of frames (Goldberger et al. 2004).

Both fits return weights and a bias that reduce a frame to `components` values of unit variance.
They learn from a sample of frames, because the cost grows with the square of their number.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NeighborhoodComponentsAnalysis

from edgefer.edge.core.arrays import Array
from edgefer.export.classical.sampling import even_chances

MAX_FRAMES = 3000
REGULARIZED_FRAMES = 1000
REGULARIZED_ITERATIONS = 10
PRINCIPAL_COMPONENTS = 100
SHRINKAGE = 0.1


def fit_nca(
    clips: Sequence[Array], labels: Array, components: int, seed: int
) -> tuple[Array, Array]:
    """NCA as in the paper: on all features, for up to scikit-learn's 50 iterations."""
    rng = np.random.default_rng(seed)
    step_count = len(clips[0])
    chosen = rng.permutation(len(clips) * step_count)[:MAX_FRAMES]
    clip_numbers, steps = np.divmod(chosen, step_count)
    frames = np.array([clips[n][step] for n, step in zip(clip_numbers, steps, strict=True)], float)
    # NCA finds only a local optimum, and from the principal components that is a poor one.
    start, _ = fit_regularized_nca(clips, labels, components, seed)
    nca = NeighborhoodComponentsAnalysis(init=start.T.astype(float))
    return _standardizing(nca.fit(frames, labels[clip_numbers]).components_.T, frames)


def fit_regularized_nca(
    clips: Sequence[Array], labels: Array, components: int, seed: int
) -> tuple[Array, Array]:
    """A few iterations within the principal components, which keeps NCA from overfitting."""
    rng = np.random.default_rng(seed)
    chosen = rng.choice(len(clips), REGULARIZED_FRAMES, p=even_chances(labels))
    frames = np.stack([rng.choice(clips[index]) for index in chosen]).astype(np.float32)
    # A little noise gives the frames full rank, even when they come from few clips.
    frames += rng.normal(0, 1e-3 * frames.std() + 1e-9, frames.shape)
    pca = PCA(
        min(PRINCIPAL_COMPONENTS, frames.shape[1]), svd_solver="randomized", random_state=seed
    )
    principal = pca.fit_transform(frames).astype(float)
    start = _initial_directions(principal, labels[chosen], components)
    nca = NeighborhoodComponentsAnalysis(init=start.T, max_iter=REGULARIZED_ITERATIONS)
    nca.fit(principal, labels[chosen])
    return _standardizing(pca.components_.T @ nca.components_.T, frames)


def _standardizing(weights: Array, frames: Array) -> tuple[Array, Array]:
    weights = weights / ((frames @ weights).std(axis=0) + 1e-9)
    return weights.astype(np.float32), (-frames.mean(axis=0) @ weights).astype(np.float32)


def _initial_directions(principal: Array, labels: Array, components: int) -> Array:
    """Fisher's directions, then the principal ones, which alone would miss one of low variance."""
    fisher = LinearDiscriminantAnalysis("eigen", shrinkage=SHRINKAGE).fit(principal, labels)
    directions = np.hstack([fisher.scalings_[:, : labels.max()], np.eye(principal.shape[1])])
    directions = directions[:, :components]
    return np.asarray(directions / (principal @ directions).std(axis=0))
