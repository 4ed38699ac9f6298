"""The moments of landmark distances without numba."""

import numpy as np
from scipy import stats
from scipy.spatial.distance import pdist


def with_scipy(clip):
    """All pairs, in the obvious way. This is the reference for accuracy."""
    distances = np.stack([pdist(frame) for frame in clip])
    moments = distances.var(axis=0), stats.skew(distances), stats.kurtosis(distances, fisher=False)
    return np.stack(moments, axis=1)


def with_numpy(clip, pairs):
    """Vectorized, in the clip's own precision, with contiguous gathers and few temporaries."""
    one, other = pairs.T
    x, y = np.ascontiguousarray(clip.T)
    across, down = x[one], y[one]
    across -= x[other]
    down -= y[other]
    across *= across
    down *= down
    across += down
    centred = np.sqrt(across, out=across)
    centred -= centred.mean(axis=1, keepdims=True)
    squares = np.multiply(centred, centred, out=down)
    variance = squares.mean(axis=1)
    third = np.einsum("pf,pf->p", squares, centred) / len(clip)
    fourth = np.einsum("pf,pf->p", squares, squares) / len(clip)
    return np.stack([variance, third / variance**1.5, fourth / variance**2], axis=1)
